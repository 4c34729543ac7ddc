/**
 * What a conversion is, and where one is needed. These are the rules of `passlens.conversions`,
 * and both sides are tested against its `cases.json`.
 */

import {
  type Dialect,
  definitionOf,
  type Node,
  type OpTable,
  type Port,
  type Shape,
} from "./model";
import { bitWidth, isBlank, isDefault, isStatic, isTensor, physical } from "./ports";

/** The side of the matrix unit's tile. */
export const CUBE = 16;

export function isTransData(op: string): boolean {
  return op === "TransData" || op === "TransDataRNN";
}

const FREE_OPS = ["Reshape", "ReFormat", "SqueezeV2", "UnsqueezeV2"];
const HELPERS = new Set([...FREE_OPS, "Transpose"]);

/** Whether the node is a TransData or Cast, or a reshape or Transpose inserted with one. */
export function isConversion(node: Node, ops: OpTable): boolean {
  return isConversionOp(definitionOf(node, ops).name, node);
}

/** The same, where the `name` of the node's definition is at hand. */
export function isConversionOp(name: string, node: Node): boolean {
  const isHelper = Boolean(node.inserted_by) && HELPERS.has(name);
  return isHelper || name === "Cast" || isTransData(name);
}

/** The bytes that a conversion reads and writes, padding included; undefined if not known. */
export function traffic({ op, inputs, outputs }: Node): number | undefined {
  if (FREE_OPS.includes(op)) return 0;
  const [read, written] = [inputs?.[0]?.port, outputs?.[0]].map(byteSize);
  return read === undefined || written === undefined ? undefined : read + written;
}

function byteSize(port: Port = {}): number | undefined {
  const { shape, dtype } = physical(port);
  const bits = bitWidth(dtype);
  if (!isStatic(shape) || bits === undefined) return undefined;
  return Math.ceil(shape.reduce((count, dim) => count * dim, bits) / 8);
}

/** Whether a compiler, real or modelled, has chosen the graph's kernels. */
export function isCompiled(nodes: readonly Node[], dialect: Dialect): boolean {
  // GE inserts Casts only after it has chosen kernels; MindSpore's front end does so before.
  return nodes.some(
    ({ op, outputs, inserted_by }) =>
      isTransData(op) ||
      outputs?.some((port) => port.device) ||
      (dialect === "ge" && op === "Cast" && inserted_by),
  );
}

/**
 * Whether it takes a TransData or a Cast to get from one end of an edge to the other.
 * What is not known is no difference: a blank end, a missing dtype or a dynamic dim.
 */
export function endsDisagree(from: Port, to: Port): boolean {
  if (isBlank(from) || isBlank(to) || !isTensor(from) || !isTensor(to)) return false;
  const [a, b] = [physical(from), physical(to)];
  if (a.dtype && b.dtype && a.dtype !== b.dtype) return true;
  if (!needsTransData(from) && !needsTransData(to)) return false;
  if (a.format !== b.format || (a.groups ?? 1) !== (b.groups ?? 1)) return true;
  if (a.c0 && b.c0 && a.c0 !== b.c0) return true;
  return isStatic(a.shape) && isStatic(b.shape) && !sameButForOnes(a.shape, b.shape);
}

/** Whether the consumer's end of an edge says something that the producer's does not. */
export function saysMore(from: Port, to: Port): boolean {
  return endsDisagree(from, to) || (isBlank(from) && !isBlank(to));
}

/** Whether the port's layout differs from the default in memory, not only in name. */
function needsTransData(port: Port): boolean {
  return !isDefault(port) && (physical(port).format === "ND_RNN_BIAS" || !isLayoutFree(port));
}

/** Whether the tensor is the same in every format: a scalar, or a vector of whole blocks. */
function isLayoutFree({ shape }: Port): boolean {
  return shape?.length === 0 || (shape?.length === 1 && shape[0] % CUBE === 0);
}

function sameButForOnes(a: Shape, b: Shape): boolean {
  const [first, second] = [a, b].map((shape) => shape.filter((dim) => dim !== 1));
  return first.length === second.length && first.every((dim, at) => dim === second[at]);
}
