/** The graph as the server sends it (`passlens.engine.records`). Defaults are left out. */

export type Shape = readonly number[];
export type Attrs = Readonly<Record<string, unknown>>;
export type Dialect = "ge" | "onnx" | "mindspore";

/** A numbered slot of a node: one of its outputs, inputs or subgraphs. */
export type Ref = readonly [node: number, index: number];

export interface Device {
  readonly dtype: string | null;
  readonly format: string;
  readonly shape?: Shape | null;
  readonly c0?: number | null;
  readonly groups?: number;
  readonly reshape_type?: string;
}

export interface Port {
  readonly dtype?: string | null;
  readonly shape?: Shape | null;
  readonly format?: string | null;
  readonly device?: Device | null;
  readonly shape_range?: readonly (readonly [number, number])[] | null;
  readonly value_range?: readonly (readonly [number, number])[] | null;
  readonly attrs?: Attrs;
}

export interface Input {
  readonly source: Ref | null;
  readonly port: Port;
}

export interface Constant {
  readonly kind?: "tensor" | "parameter" | "scalar" | "tuple" | "dtype" | "monad";
  readonly value?: unknown;
  readonly fill?: unknown;
  readonly stored?: string | null;
  readonly derive?: string | null;
  readonly operands?: readonly unknown[];
}

export interface Node {
  readonly id: number;
  readonly name: string;
  readonly op: string;
  readonly attrs?: Attrs;
  readonly inputs?: readonly Input[];
  readonly outputs?: readonly Port[];
  readonly after?: readonly number[];
  readonly subgraphs?: readonly string[];
  readonly owner?: Ref | null;
  readonly constant?: Constant | null;
  readonly domain?: string;
  readonly scope?: string;
  readonly source_lines?: readonly string[];
  readonly original_names?: readonly string[];
  readonly inserted_by?: string;
  readonly synthetic?: boolean;
}

export interface Snapshot {
  readonly name: string;
  readonly dialect: Dialect;
  readonly nodes: readonly Node[];
  readonly attrs?: Attrs;
}

export type Family =
  | "io"
  | "constant"
  | "convolution"
  | "matrix"
  | "normalization"
  | "pooling"
  | "activation"
  | "elementwise"
  | "reduction"
  | "movement"
  | "conversion"
  | "state"
  | "control"
  | "plumbing"
  | "other";

export interface OpInfo {
  readonly name: string;
  readonly family: Family;
}

/** Every known spelling of an op, as `GET /ops` gives them. */
export type OpTable = Readonly<Record<string, OpInfo>>;

/** A node's definition, honouring its ONNX domain and a GE wrapper's `original_type`. */
export function definitionOf(node: Node, ops: OpTable): OpInfo {
  let op = node.op;
  if (node.domain) op = `${node.domain}::${op}`;
  else if (op === "FrameworkOp") op = String(node.attrs?.original_type ?? op);
  return (Object.hasOwn(ops, op) && ops[op]) || { name: op, family: "other" };
}

export function sameRef(a: Ref | null | undefined, b: Ref | null | undefined): boolean {
  return a && b ? a[0] === b[0] && a[1] === b[1] : !a && !b;
}
