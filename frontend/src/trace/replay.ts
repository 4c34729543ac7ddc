/** Applying and undoing recorded edits. Nodes are never changed in place. */

import type { Node } from "../graph/model";
import { type Edit, editedId, type Patch, type Step } from "./records";

export type NodeTable = Map<number, Node>;

export function nodeTable(nodes: readonly Node[]): NodeTable {
  const table: NodeTable = new Map();
  for (const node of nodes) table.set(node.id, node);
  return table;
}

export function inGraphOrder(table: NodeTable): Node[] {
  return [...table.values()].sort((a, b) => a.id - b.id);
}

function patched(node: Node | undefined, { input, output, ...fields }: Patch): Node {
  if (!node) throw new Error("The trace changes a node that is not in its graph.");
  return {
    ...node,
    ...fields,
    ...(input && { inputs: node.inputs?.map((old, index) => input[index] ?? old) }),
    ...(output && { outputs: node.outputs?.map((old, index) => output[index] ?? old) }),
  };
}

/** What an edit makes of its node; undefined if it removes it. */
export function applied(edit: Edit, node: Node | undefined): Node | undefined {
  if (edit.kind === "change") return patched(node, edit.after);
  return edit.kind === "add" ? edit.node : undefined;
}

function undone(edit: Edit, node: Node | undefined): Node | undefined {
  if (edit.kind === "change") return patched(node, edit.before);
  return edit.kind === "remove" ? edit.node : undefined;
}

function rewrite(table: NodeTable, edits: readonly Edit[], outcome: typeof applied): void {
  for (const edit of edits) {
    const id = editedId(edit);
    const node = outcome(edit, table.get(id));
    if (node) table.set(id, node);
    else table.delete(id);
  }
}

export function replay(table: NodeTable, steps: readonly Step[]): void {
  for (const step of steps) rewrite(table, step.edits, applied);
}

export function undo(table: NodeTable, steps: readonly Step[]): void {
  for (const step of steps.toReversed()) rewrite(table, step.edits.toReversed(), undone);
}
