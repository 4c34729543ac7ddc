/**
 * How a logical tensor sits in a packed device format: one plane of it, cut into blocks.
 * The rules are those of `passlens.ir.device_shapes`; both sides are tested against `cases.json`.
 */

import { CUBE } from "../../graph/conversions";
import type { Port, Shape } from "../../graph/model";
import { bitWidth, isStatic, logicalFormat, physical } from "../../graph/ports";

export interface Axis {
  readonly name: string;
  /** With padding, a whole number of blocks. */
  readonly cells: number;
  readonly block: number;
}

export interface Plane {
  readonly rows: Axis;
  readonly columns: Axis;
  /** Whether a cell holds an element, rather than padding. */
  holds(row: number, column: number): boolean;
  /** What the plane is repeated for, if anything. */
  readonly repeats: string;
  /** The device index of a logical element. */
  readonly rule: string;
}

export interface Usage {
  readonly bytes: number;
  readonly paddingBytes: number;
}

type Dims = Record<string, number>;

const up = (size: number, block: number) => Math.ceil(size / block) * block;
const axis = (name: string, size: number, block: number) => ({
  name,
  cells: up(size, block),
  block,
});
const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

export function usageOf(port: Port): Usage | undefined {
  const side = physical(port);
  const bits = bitWidth(side.dtype);
  if (!bits || !isStatic(port.shape) || !isStatic(side.shape)) return undefined;
  const size = (shape: Shape) => Math.ceil((shape.reduce((a, b) => a * b, 1) * bits) / 8);
  const bytes = size(side.shape);
  return { bytes, paddingBytes: Math.max(0, bytes - size(port.shape)) };
}

/** Nothing for a format without blocks, an unknown rule, or a blocked dim that is dynamic. */
export function planeOf(port: Port): Plane | undefined {
  const { format, shape, c0: given, groups = 1, dtype } = physical(port);
  if (!port.shape?.length || port.shape[0] === -2 || format === logicalFormat(port))
    return undefined;
  const c0 = given ?? shape?.at(-1) ?? (bitWidth(dtype) === 8 ? 32 : CUBE);
  const dims = namedDims(port, port.shape, /3D|^NDC/.test(format) ? "NCDHW" : "NCHW");
  let plane: Plane | undefined;
  if (/^FRACTAL_(NZ|ZZ)/.test(format)) {
    plane = shape?.length === 1 ? undefined : matrix(port.shape, format.includes("ZZ"), c0);
  } else if (!dims) return undefined;
  else if (/^ND?C1HWC0(_C04)?$/.test(format))
    plane = channels(dims, format.endsWith("C04") ? 4 : c0);
  else if (/^FRACTAL_Z(_3D)?$/.test(format)) plane = filters(dims, c0, groups);
  else if (format === "FRACTAL_Z_C04") plane = smallChannelFilters(dims);
  else if (format === "C1HWNCoC0") plane = diagonal(dims, c0);
  return plane && plane.rows.cells > 0 && plane.columns.cells > 0 ? plane : undefined;
}

/** A short shape starts at C, unless the reshape type names its axes. */
function namedDims(port: Port, shape: Shape, axes: string): Dims | undefined {
  const logical = logicalFormat(port);
  let names = axes;
  if (shape.length > axes.length) return undefined;
  if (shape.length < axes.length) {
    const given = port.device?.reshape_type;
    names = given?.length === shape.length ? given : axes.slice(1);
  } else if ([...logical].sort().join() === [...axes].sort().join()) names = logical;
  const dims: Dims = { N: 1, C: 1, D: 1, H: 1, W: 1 };
  for (const [index, dim] of shape.entries()) dims[names[index]] = dim;
  return dims;
}

function channels({ C, D, H, W }: Dims, c0: number): Plane {
  const depth = D === 1 ? "" : "d, ";
  return {
    rows: axis("H·W", H < 0 || W < 0 ? CUBE : H * W, 1),
    columns: axis(`C = ${C}`, C, c0),
    holds: (_, column) => column < C,
    repeats: `each ${depth}n`,
    rule: `(n, c, ${depth}h, w) → (n, ${depth}c / ${c0}, h, w, c % ${c0})`,
  };
}

function filters({ N, C, D, H, W }: Dims, c0: number, groups: number): Plane | undefined {
  const perGroup = N / groups;
  if (!Number.isInteger(perGroup) || N <= 0 || C <= 0) return undefined;
  const [a, b] = [c0 / gcd(C, c0), CUBE / gcd(perGroup, CUBE)];
  const shared = Math.min(groups, (a * b) / gcd(a, b));
  const place = D === 1 ? "h, w" : "d, h, w";
  const slab = D === 1 ? `c / ${c0}` : `d·${Math.ceil(C / c0)} + c / ${c0}`;
  return {
    rows: axis(groups > 1 ? `N, ${shared} groups` : `N = ${N}`, shared * perGroup, CUBE),
    columns: axis(groups > 1 ? `C, ${shared} groups` : `C = ${C}`, shared * C, c0),
    holds: (row, column) =>
      row < shared * perGroup && Math.floor(row / perGroup) === Math.floor(column / C),
    repeats: groups > shared ? `each ${place} and each ${shared} groups` : `each ${place}`,
    rule:
      groups > 1
        ? "Groups that share a block lie on its diagonal."
        : `(n, c, ${place}) → (((${slab})·${H} + h)·${W} + w, n / 16, n % 16, c % ${c0})`,
  };
}

function smallChannelFilters({ N, C, H, W }: Dims): Plane {
  return {
    rows: axis(`N = ${N}`, N, CUBE),
    columns: axis("k = (h·W + w)·4 + c", Math.min(H, W) < 0 ? -1 : 4 * H * W, CUBE),
    holds: (row, column) => row < N && column < 4 * H * W && column % 4 < C,
    repeats: "",
    rule: "(n, c, h, w) → (k / 16, n / 16, n % 16, k % 16)",
  };
}

function diagonal({ C }: Dims, c0: number): Plane {
  return {
    rows: axis("Co", c0, c0),
    columns: axis(`C = ${C}`, C, c0),
    holds: (row, column) => column < C && column % c0 === row,
    repeats: "each h, w, n",
    rule: `(n, c, h, w) → (c / ${c0}, h, w, n, c % ${c0}, c % ${c0})`,
  };
}

function matrix(shape: Shape, square: boolean, c0: number): Plane {
  const [rows, columns] = [shape.at(-2) ?? 1, shape[shape.length - 1]];
  const m0 = square ? c0 : CUBE;
  const blocks = square ? `m / ${m0}, k / ${c0}` : `k / ${c0}, m / ${m0}`;
  return {
    rows: axis(`M = ${rows}`, rows, m0),
    columns: axis(`K = ${columns}`, columns, c0),
    holds: (row, column) => row < rows && column < columns,
    repeats: shape.length > 2 ? "each matrix of the batch" : "",
    rule: `(m, k) → (${blocks}, m % ${m0}, k % ${c0})`,
  };
}
