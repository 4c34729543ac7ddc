/** What the page tells the drawing. */

import type { Node, OpTable, Ref } from "./model";

/** What one step does: the new versions of the nodes it adds or changes, and the ids it removes. */
export interface Delta {
  readonly put: readonly Node[];
  readonly removed: readonly number[];
}

/** What is laid out: the union of every state that a graph goes through in a range of steps. */
export interface DiagramSource {
  /** The graph at the start of the range, subgraphs included, in graph order. */
  readonly nodes: readonly Node[];
  /** In order. Every state that a frame shows is `nodes` after some number of these. */
  readonly steps: readonly Delta[];
  /** The subgraph in view, as a node and the index of its subgraph; null for the root graph. */
  readonly owner: Ref | null;
  readonly ops: OpTable;
}

export type Lookup = (id: number) => Node | undefined;

/** Two states of the graph within a diagram source, and what differs between them. */
export interface Frame {
  readonly before: Lookup;
  readonly after: Lookup;
  readonly added: ReadonlySet<number>;
  readonly removed: ReadonlySet<number>;
  readonly changed: ReadonlySet<number>;
  /** How many of the source's steps lead to each state. With it, counts are kept across frames. */
  readonly times?: { readonly before: number; readonly after: number };
}

export type Mode = "single" | "split" | "overlay";

export interface Focus {
  readonly ids: readonly number[];
  /** How many edges away from `ids` nodes are still shown. */
  readonly radius: number;
}

export interface BlockOptions {
  /** How the top-level blocks are at first. By size, those of a large model are closed. */
  readonly start: "open" | "closed" | "by size";
  /** The paths of the blocks that are the other way round. */
  readonly toggled: readonly string[];
  /** The paths of the blocks that are open all the same, to show a node in them. */
  readonly revealed: readonly string[];
}

export interface ViewOptions {
  readonly weights: "folded" | "unfolded" | "hidden";
  readonly controlEdges: boolean;
  readonly plumbing: boolean;
  /** A focus has no blocks. */
  readonly blocks: BlockOptions;
  readonly focus: Focus | null;
}

export const DEFAULT_OPTIONS: ViewOptions = {
  weights: "folded",
  controlEdges: true,
  plumbing: true,
  blocks: { start: "open", toggled: [], revealed: [] },
  focus: null,
};

/** An edge is named by its consumer's input, on one side of the frame. */
export interface EdgeSelection {
  readonly kind: "edge";
  readonly id: number;
  readonly input: number;
  readonly side: "before" | "after";
}

export type Selection = { readonly kind: "node"; readonly id: number } | EdgeSelection;

export interface Heat {
  /** The legend's title, such as "Measured time". */
  readonly title: string;
  readonly values: ReadonlyMap<number, number>;
  readonly format: (value: number) => string;
}

/** A frame in which nothing changes. */
export function stillFrame(nodes: readonly Node[]): Frame {
  const byId = new Map<number, Node>();
  for (const node of nodes) byId.set(node.id, node);
  const lookup: Lookup = (id) => byId.get(id);
  const none = new Set<number>();
  return { before: lookup, after: lookup, added: none, removed: none, changed: none };
}
