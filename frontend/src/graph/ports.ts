/** What a port says, in the words of `passlens.ir`. */

import type { Device, Port, Shape } from "./model";

const NON_TENSORS = new Set(
  "monad tuple sequence optional map function type none object".split(" "),
);
const ROW_MAJOR = new Set(["ND", "NCHW", "NCDHW"]);
const PREFIXES: Record<string, string> = {
  float: "f",
  bfloat: "bf",
  int: "i",
  uint: "u",
  complex: "c",
};

export const BLANK: Port = {};

export function logicalFormat(port: Port): string {
  return port.format ?? (port.shape?.length === 4 ? "NCHW" : "ND");
}

/** The side that applies: the device's, or else the logical one. */
export function physical(port: Port): Device {
  return (
    port.device ?? { dtype: port.dtype ?? null, format: logicalFormat(port), shape: port.shape }
  );
}

export function isTensor(port: Port): boolean {
  return !NON_TENSORS.has(port.dtype ?? "");
}

/** Whether the file, and every pass so far, has said nothing of this end. */
export function isBlank(port: Port): boolean {
  return !port.dtype && !port.shape && !port.format && !port.device;
}

const shortNames = new Map<string, string>();

export function shortDtype(dtype: string | null | undefined): string {
  if (!dtype) return "?";
  let short = shortNames.get(dtype);
  if (short === undefined) {
    const [, kind, bits] = /^(float|bfloat|int|uint|complex)(\d+)$/.exec(dtype) ?? [];
    short = kind ? PREFIXES[kind] + bits : dtype;
    shortNames.set(dtype, short);
  }
  return short;
}

export function bitWidth(dtype: string | null | undefined): number | undefined {
  const bits = dtype === "bool" ? "8" : /^(?!unknown)\D+(\d+)/.exec(dtype ?? "")?.[1];
  return bits ? Number(bits) : undefined;
}

/** `1×3×?×?`; empty when nothing was said. */
export function shapeText(shape: Shape | null | undefined): string {
  if (!shape) return "";
  if (shape.length === 0) return "scalar";
  return shape[0] === -2 ? "any rank" : shape.map((dim) => (dim < 0 ? "?" : dim)).join("×");
}

/** `NC1HWC0 f16 1×1×8×8×16` */
export function portText(port: Port): string {
  if (!isTensor(port)) return port.dtype ?? "";
  const side = physical(port);
  return `${side.format} ${shortDtype(side.dtype)} ${shapeText(side.shape)}`.trimEnd();
}

/** Whether the elements lie in their logical order. */
function isDefault(port: Port): boolean {
  const format = port.device?.format;
  const logical = logicalFormat(port);
  if (!format || format === logical) return !isPacked(logical);
  return format === "ND" || (ROW_MAJOR.has(format) && ROW_MAJOR.has(logical));
}

/** A scalar, or a vector of whole blocks, lies the same way in every format. */
function isLayoutFree({ shape }: Port): boolean {
  return shape?.length === 0 || (shape?.length === 1 && shape[0] % 16 === 0);
}

/** Whether it takes a TransData or a Cast to get from one end of an edge to the other. */
export function endsDisagree(from: Port, to: Port): boolean {
  if (isBlank(from) || isBlank(to) || !isTensor(from) || !isTensor(to)) return false;
  const [a, b] = [physical(from), physical(to)];
  if (a.dtype && b.dtype && a.dtype !== b.dtype) return true;
  if (a.format === b.format) {
    if ((a.groups ?? 1) !== (b.groups ?? 1)) return true;
    return Boolean(a.c0 && b.c0) && a.c0 !== b.c0 && !isLayoutFree(from);
  }
  if (from.shape?.length === 0 || (ROW_MAJOR.has(a.format) && ROW_MAJOR.has(b.format)))
    return false;
  const defaults = Number(isDefault(from)) + Number(isDefault(to));
  return defaults < (isLayoutFree(from) ? 1 : 2);
}

/** Whether the consumer's end of an edge says something that the producer's does not. */
export function saysMore(from: Port, to: Port): boolean {
  return endsDisagree(from, to) || (isBlank(from) && !isBlank(to));
}

/** Whether a format cuts a tensor into blocks, rather than only ordering its axes. */
export function isPacked(format: string): boolean {
  return /C0|FRACTAL|RNN/.test(format);
}
