/** Which blocks are open. The work is in proportion to what is shown, not to the graph. */

import { type Block, type BlockTree, blockTreeOf } from "./blocks";
import { continues } from "./repeats";
import type { Entry } from "./union";
import type { BlockOptions, DiagramSource } from "./view";

/** A block with no more ops than this opens with all of its own blocks open. */
const SHOWN_WHOLE = 40;
const SMALLEST_INNER = 4;

export interface Unfolding {
  readonly tree: BlockTree;
  /** The nodes in no closed block and the weights that they read, in the order of their ids. */
  readonly entries: Entry[];
  /** Each is drawn as one box: a closed block, or a row of closed repeats. */
  readonly closed: Block[][];
  /** The blocks that have been opened, outer ones first. */
  readonly opened: Block[];
}

function treeFor(source: DiagramSource, { start, toggled }: BlockOptions) {
  if (start === "open" && toggled.length === 0) return undefined;
  const tree = blockTreeOf(source);
  const startsClosed = start === "closed" || (start === "by size" && tree.isLarge);
  if (!startsClosed && toggled.length === 0) return undefined;
  const isClosedAtFirst = ({ isWrapper, parent, size }: Block) =>
    startsClosed &&
    !isWrapper &&
    (parent?.isWrapper ? size > 1 : size >= SMALLEST_INNER && (parent?.size ?? 0) > SHOWN_WHOLE);
  const flipped = new Set(toggled);
  const isClosed = (block: Block) =>
    Boolean(block.parent && block.first) && isClosedAtFirst(block) !== flipped.has(block.path);
  return { tree, isClosed, isClosedAtFirst };
}

export function isClosedBlock(source: DiagramSource, options: BlockOptions, path: string): boolean {
  const state = treeFor(source, options);
  const block = state?.tree.at(path);
  return Boolean(block && state?.isClosed(block));
}

/** The paths of the blocks that must open for a node to be seen, outer ones first. */
export function closedAround(source: DiagramSource, options: BlockOptions, id: number): string[] {
  const state = treeFor(source, options);
  const entry = state?.tree.union.byId.get(id);
  if (!state || !entry) return [];
  const paths = [];
  for (let block: Block | undefined = state.tree.homeOf(entry); block; block = block.parent) {
    if (state.isClosed(block)) paths.unshift(block.path);
  }
  return paths;
}

/** Undefined if the whole graph is shown. */
export function unfold(source: DiagramSource, options: BlockOptions): Unfolding | undefined {
  const state = treeFor(source, options);
  if (!state) return undefined;
  const { tree, isClosed, isClosedAtFirst } = state;
  const revealed = new Set(options.revealed);
  const [closed, opened]: [Block[][], Block[]] = [[], []];
  const shown = new Set<Entry>();
  const open = [tree.root];
  for (const block of open) {
    for (const entry of block.members) shown.add(entry);
    let row: Block[] | undefined;
    for (const child of block.children) {
      if (!isClosed(child) || revealed.has(child.path)) {
        open.push(child);
        if (child.first && (isClosedAtFirst(child) || isClosed(child))) opened.push(child);
      } else if (row && continues(row[row.length - 1], child, tree.union)) row.push(child);
      else {
        row = [child];
        closed.push(row);
      }
    }
  }
  for (const entry of shown) for (const { from } of entry.ins) if (from.isWeight) shown.add(from);
  return { tree, entries: [...shown].sort((a, b) => a.id - b.id), closed, opened };
}
