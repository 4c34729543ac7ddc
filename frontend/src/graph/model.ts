/** The graph as the server sends it (`passlens.engine.records`). Defaults are left out. */

import type { Wire } from "../wire/schemas";

export type Snapshot = Wire<"Snapshot">;
export type Node = Wire<"Node">;
export type Input = Wire<"Input">;
export type Port = Wire<"Port">;
export type Device = Wire<"Device">;
export type Constant = Wire<"Constant">;
/** A numbered slot of a node: its id, and the index of an output, an input or a subgraph. */
export type Ref = Wire<"Ref">;
export type Shape = NonNullable<Port["shape"]>;
export type Attrs = NonNullable<Node["attrs"]>;
export type Dialect = Snapshot["dialect"];
export type OpInfo = Wire<"OpInfo">;
export type Family = OpInfo["family"];

/** Every known spelling of an op, as `GET /ops` gives them. */
export type OpTable = Readonly<Record<string, OpInfo>>;

/** The name of the one subgraph of a node that calls an ONNX function. */
const FUNCTION_BODY = "function";

/** A node's definition, honouring its ONNX domain and a GE wrapper's `original_type`. */
export function definitionOf(node: Node, ops: OpTable): OpInfo {
  const op = spellingOf(node);
  return Object.hasOwn(ops, op) ? ops[op] : { name: op, family: "other", traits: [] };
}

function spellingOf({ op, domain, subgraphs, attrs }: Node): string {
  if (!domain) return op === "FrameworkOp" ? String(attrs?.original_type ?? op) : op;
  const callsFunction = subgraphs?.length === 1 && subgraphs[0] === FUNCTION_BODY;
  return callsFunction ? "PartitionedCall" : `${domain}::${op}`;
}

export function sameRef(a: Ref | null | undefined, b: Ref | null | undefined): boolean {
  return a && b ? a[0] === b[0] && a[1] === b[1] : !a && !b;
}
