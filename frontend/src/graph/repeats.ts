/** Which neighbouring blocks can be drawn once, and what such a row of blocks is called. */

import { type Block, isModelOp } from "./blocks";
import type { Family } from "./model";
import { plural } from "./text";
import type { Entry, Union } from "./union";

/** The share of their ops that repeats have in common. A first layer often has a few more. */
const ALIKE = 0.8;
/** The families that say most of what a block does, in that order. Repeats have as many of each. */
export const TELLING: readonly Family[] = ["convolution", "matrix", "control", "pooling"];
const NUMBERED = /^(.*?)(\d+)(\D*)$/s;

type OpCounts = Map<string, number>;
const verdicts = new WeakMap<Block, [Block, boolean]>();

/** The model's ops in a block, at any depth. */
export function opsIn(block: Block): Entry[] {
  return entriesIn(block, isModelOp);
}

export function entriesIn(block: Block, isWanted: (entry: Entry) => boolean): Entry[] {
  const [blocks, entries]: [Block[], Entry[]] = [[block], []];
  for (const { children, members } of blocks) {
    for (const child of children) blocks.push(child);
    for (const entry of members) if (isWanted(entry)) entries.push(entry);
  }
  return entries;
}

function countOps(ops: readonly Entry[]): OpCounts {
  const counts: OpCounts = new Map();
  for (const { node, family } of ops) {
    const op = TELLING.includes(family) ? family : node.op;
    counts.set(op, (counts.get(op) ?? 0) + 1);
  }
  return counts;
}

/** Whether a block comes right after another, with the next name and much the same ops. */
export function continues(previous: Block, block: Block, union: Union): boolean {
  const known = verdicts.get(block);
  if (known?.[0] === previous) return known[1];
  const verdict =
    isNextName(previous.path, block.path) &&
    !union.order.slice((previous.last?.rank ?? 0) + 1, block.first?.rank).some(isModelOp) &&
    (!block.isScope || areAlike(opsIn(previous), opsIn(block)));
  verdicts.set(block, [previous, verdict]);
  return verdict;
}

function isNextName(previous: string, next: string): boolean {
  const [a, b] = [previous, next].map((path) => NUMBERED.exec(path));
  return Boolean(a && b && a[1] === b[1] && a[3] === b[3] && Number(b[2]) === Number(a[2]) + 1);
}

function areAlike(ops: readonly Entry[], others: readonly Entry[]): boolean {
  const isTwin = ({ node, family }: Entry, at: number) =>
    node.op === others[at].node.op && family === others[at].family;
  if (ops.length === others.length && ops.every(isTwin)) return true;
  const [a, b] = [countOps(ops), countOps(others)];
  let [shared, all] = [0, 0];
  for (const op of new Set([...a.keys(), ...b.keys()])) {
    shared += Math.min(a.get(op) ?? 0, b.get(op) ?? 0);
    all += Math.max(a.get(op) ?? 0, b.get(op) ?? 0);
  }
  return shared >= ALIKE * all && TELLING.every((family) => a.get(family) === b.get(family));
}

/** The number that tells a block from its repeats. */
export function numberOf(block: Block): string {
  return NUMBERED.exec(block.path)?.[2] ?? "";
}

/** `layers.0-11` for a row of repeats. Nodes without a scope go by their first and last op. */
export function nameOf(blocks: readonly Block[]): string {
  const [first, last] = [blocks[0], blocks[blocks.length - 1]];
  if (!first.isScope && first === last) {
    const ops = opsIn(first);
    const [head, tail] = [ops[0].versions[0].op, ops[ops.length - 1].versions[0].op];
    return head === tail ? plural(first.size, "op") : `${head} … ${tail}`;
  }
  const names = pathOf(blocks).split("/");
  // An item of a list may be known by its number alone.
  return names.slice(/^[\d-]+$/.test(names[names.length - 1]) ? -2 : -1).join(".");
}

/** `vit/layers.0-11` */
export function pathOf(blocks: readonly Block[]): string {
  const [first, last] = [blocks[0], blocks[blocks.length - 1]];
  return first === last ? first.path : first.path.replace(NUMBERED, `$1$2-${numberOf(last)}$3`);
}
