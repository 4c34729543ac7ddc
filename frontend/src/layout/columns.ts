/**
 * Stage 2: cut links into hops, and string items into columns.
 *
 * An item is a box, or a trunk: the one vertical line that carries a tensor past layers to all of
 * its far consumers. A hop joins two items across one channel, the gap above a layer. A column is
 * a path of items drawn on one vertical line.
 */

import { indices } from "./groups";
import type { Layers } from "./layers";
import type { LayoutInput } from "./types";

export interface Hop {
  readonly from: number;
  readonly to: number;
  /** -1 at a trunk's end. */
  readonly fromSlot: number;
  readonly toSlot: number;
  readonly channel: number;
  /** How much it matters that the hop is straight; -1 if it cannot be. */
  priority: number;
  straight: boolean;
  /** Where it runs across its channel. */
  y: number;
}

export interface Items {
  /** The first and last layer of each item. Boxes come first, under their own numbers. */
  readonly top: number[];
  readonly bottom: number[];
  readonly hops: Hop[];
  /** Each link's hops, which are one and the same where it needs no trunk. */
  readonly firstHop: Hop[];
  readonly lastHop: Hop[];
}

export interface Columns {
  readonly columnOf: Int32Array;
  readonly top: number[];
  readonly bottom: number[];
}

export function cutIntoHops(input: LayoutInput, layers: Layers): Items {
  const { layer, source, target, back, reach } = layers;
  const [top, bottom] = [Array.from(layer), Array.from(layer)];
  const items: Items = { top, bottom, hops: [], firstHop: [], lastHop: [] };
  const addHop = (from: number, to: number, fromSlot: number, toSlot: number, channel: number) => {
    const hop = { from, to, fromSlot, toSlot, channel, priority: -1, straight: false, y: 0.5 };
    items.hops.push(hop);
    return hop;
  };
  const addTrunk = (first: number, last: number) => {
    top.push(first);
    return bottom.push(last) - 1;
  };
  const intoTrunk = new Map<number, Hop>();

  for (let link = 0; link < source.length; link++) {
    const [from, to] = [source[link], target[link]];
    const [fromSlot, toSlot] = [input.linkFrom[link], input.linkTo[link]];
    const below = layer[from] + 1;
    let first: Hop;
    let last: Hop;
    if (layer[to] === below) {
      first = last = addHop(from, to, fromSlot, toSlot, below);
    } else if (back[link]) {
      first = addHop(from, addTrunk(layer[to], layer[from]), fromSlot, -1, below);
      last = addHop(first.to, to, -1, toSlot, layer[to]);
    } else {
      first = intoTrunk.get(fromSlot) ?? addHop(from, addTrunk(below, below), fromSlot, -1, below);
      intoTrunk.set(fromSlot, first);
      bottom[first.to] = Math.max(bottom[first.to], layer[to] - 1);
      last = addHop(first.to, to, -1, toSlot, layer[to]);
    }
    if (!back[link]) {
      last.priority = reach[link];
      first.priority = Math.max(first.priority, reach[link]);
    }
    items.firstHop.push(first);
    items.lastHop.push(last);
  }
  return items;
}

/** Straighten hops, the most important first, as long as both of their ends are free. */
export function stringColumns(items: Items): Columns {
  const count = items.top.length;
  const next = new Int32Array(count).fill(-1);
  const joined = new Uint8Array(count);
  const candidates = items.hops.filter(
    (hop) => hop.priority >= 0 && items.bottom[hop.from] + 1 === hop.channel,
  );
  for (const hop of candidates.sort((a, b) => b.priority - a.priority)) {
    if (next[hop.from] >= 0 || joined[hop.to]) continue;
    next[hop.from] = hop.to;
    joined[hop.to] = 1;
    hop.straight = true;
  }

  const columns: Columns = { columnOf: new Int32Array(count), top: [], bottom: [] };
  for (const head of indices(count).filter((item) => !joined[item])) {
    const column = columns.top.push(items.top[head]) - 1;
    for (let item = head; item >= 0; item = next[item]) {
      columns.columnOf[item] = column;
      columns.bottom[column] = items.bottom[item];
    }
  }
  return columns;
}
