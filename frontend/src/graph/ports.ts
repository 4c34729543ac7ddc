/** What a port says, in the words of `passlens.ir`. */

import { isPacked, ROW_MAJOR } from "./formats";
import type { Device, Port, Shape } from "./model";

const NON_TENSORS = new Set(
  "monad tuple sequence optional map function type none object".split(" "),
);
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
export function isDefault(port: Port): boolean {
  const format = port.device?.format;
  const logical = logicalFormat(port);
  if (!format || format === logical) return !isPacked(logical);
  return format === "ND" || (ROW_MAJOR.has(format) && ROW_MAJOR.has(logical));
}

export function isStatic(shape: Shape | null | undefined): shape is Shape {
  return Boolean(shape?.every((dim) => dim >= 0));
}
