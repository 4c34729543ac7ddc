/** What a block holds in one state of the graph: its nodes, and its conversions with their cost. */

import type { Block, Tally } from "./blocks";
import { traffic } from "./conversions";
import { bytes, plural } from "./text";
import type { Frame, Lookup } from "./view";

/** A key that stays the same from frame to frame for as long as the block does. */
export function stateOf(block: Block, frame: Frame, side: "before" | "after"): number | Lookup {
  const time = frame.times?.[side];
  if (time === undefined) return frame[side];
  return Math.min(time < block.firstTouched ? 0 : time, block.lastTouched);
}

/** A step counts again only the blocks that the steps around it touch. */
export function tallyOf(blocks: readonly Block[], frame: Frame, side: "before" | "after"): Tally {
  const total = { nodes: 0, conversions: 0, bytes: 0, unsized: 0, weightConversions: 0 };
  for (const block of blocks) {
    const state = stateOf(block, frame, side);
    const { counted } = block;
    if (counted[side]?.state !== state) counted[side] = { state, tally: count(block, frame, side) };
    const { tally } = counted[side];
    total.nodes += tally.nodes;
    total.conversions += tally.conversions;
    total.bytes += tally.bytes;
    total.unsized += tally.unsized;
    total.weightConversions += tally.weightConversions;
  }
  return total;
}

function count(block: Block, frame: Frame, side: "before" | "after"): Tally {
  const tally = tallyOf(block.children, frame, side);
  for (const entry of block.members) {
    const node = entry.lastTouched === 0 ? entry.node : frame[side](entry.id);
    if (!node) continue;
    if (!node.synthetic) tally.nodes++;
    if (!entry.isConversion) continue;
    if (entry.isWeight) {
      tally.weightConversions++;
      continue;
    }
    const moved = traffic(node);
    tally.conversions++;
    if (moved === undefined) tally.unsized++;
    else tally.bytes += moved;
  }
  return tally;
}

/** `3 conversions · 1.2 MiB`; empty if there are none. */
export function costText({ conversions, bytes: moved, unsized }: Tally): string {
  if (conversions === 0) return "";
  return `${plural(conversions, "conversion")} · ${sizeText(moved, unsized)}`;
}

/** The bytes that conversions move, where `unsized` more are of unknown size. */
export function sizeText(moved: number, unsized: number): string {
  if (unsized === 0) return bytes(moved);
  return moved > 0 ? `over ${bytes(moved)}` : "size unknown";
}
