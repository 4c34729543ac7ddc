/** Stage 5: give each column an x. They pack toward the spine, then close up to their anchors. */

import type { Columns, Items } from "./columns";
import { Groups } from "./groups";
import type { Order } from "./order";
import type { Outlines } from "./slots";

const BOX_CLEARANCE = 12;
const TRUNK_CLEARANCE = 6;
const SWEEPS = 2;

/** Pairs of items that are neighbours in some layer, and the least distance between them. */
interface Gaps {
  readonly left: number[];
  readonly right: number[];
  readonly size: number[];
}

export interface Placement {
  /** The x of each item's column. The leftmost thing drawn is at 0. */
  readonly itemX: Float64Array;
  readonly totalWidth: number;
  /** How far each item may grow to either side, even if its neighbours do so too. */
  readonly freeLeft: Float64Array;
  readonly freeRight: Float64Array;
}

export function placeColumns(
  items: Items,
  columns: Columns,
  order: Order,
  outlines: Outlines,
  margin: Float32Array,
): Placement {
  const boxes = margin.length;
  const roomLeft = (item: number) =>
    item < boxes ? BOX_CLEARANCE + margin[item] - outlines.left[item] : TRUNK_CLEARANCE;
  const roomRight = (item: number) =>
    item < boxes ? BOX_CLEARANCE + Math.ceil(outlines.reach[item]) : TRUNK_CLEARANCE;
  const gaps = findGaps(items, columns, order, (a, b) => roomRight(a) + roomLeft(b));
  const x = solve(gaps, columns, order, outlines.slotOffset);

  const itemX = Float64Array.from(columns.columnOf).map((column) => x[column]);
  const first = itemX.reduce((least, at, item) => Math.min(least, at - roomLeft(item)), 0);
  const last = itemX.reduce((most, at, item) => Math.max(most, at + roomRight(item)), 0);
  const freeLeft = itemX.map((at, item) => at - roomLeft(item) - first);
  const freeRight = itemX.map((at, item) => last - at - roomRight(item));
  gaps.size.forEach((size, gap) => {
    const [left, right] = [gaps.left[gap], gaps.right[gap]];
    const half = Math.floor((itemX[right] - itemX[left] - size) / 2);
    freeRight[left] = Math.min(freeRight[left], half);
    freeLeft[right] = Math.min(freeLeft[right], half);
  });
  return { itemX: itemX.map((at) => at - first), totalWidth: last - first, freeLeft, freeRight };
}

function findGaps(
  items: Items,
  { columnOf, bottom }: Columns,
  order: Order,
  distance: (left: number, right: number) => number,
): Gaps {
  const gaps: Gaps = { left: [], right: [], size: [] };
  const layerCount = bottom.reduce((most, layer) => Math.max(most, layer + 1), 0);
  const rightmost = new Int32Array(layerCount).fill(-1);
  const ranks = columnOf.map((column) => order.rank[column]);
  for (const item of new Groups(ranks, bottom.length).members) {
    let previous = -1;
    for (let layer = items.top[item]; layer <= items.bottom[item]; layer++) {
      const neighbour = rightmost[layer];
      rightmost[layer] = item;
      if (neighbour < 0 || neighbour === previous) continue;
      previous = neighbour;
      gaps.left.push(neighbour);
      gaps.right.push(item);
      gaps.size.push(distance(neighbour, item));
    }
  }
  return gaps;
}

function solve(gaps: Gaps, { columnOf }: Columns, order: Order, slotOffset: Float64Array) {
  const { leftToRight, anchor } = order;
  const [left, right] = [gaps.left, gaps.right].map((side) => side.map((item) => columnOf[item]));
  const toLeft = new Groups(right, leftToRight.length);
  const toRight = new Groups(left, leftToRight.length);
  // A column that is not placed yet is NaN, which fails every comparison and so binds nothing.
  const x = new Float64Array(leftToRight.length).fill(Number.NaN);
  const moveToward = (column: number, wanted: number) => {
    x[column] = wanted;
    for (let at = toLeft.start[column]; at < toLeft.start[column + 1]; at++) {
      const least = x[left[toLeft.members[at]]] + gaps.size[toLeft.members[at]];
      if (least > x[column]) x[column] = least;
    }
    for (let at = toRight.start[column]; at < toRight.start[column + 1]; at++) {
      const most = x[right[toRight.members[at]]] - gaps.size[toRight.members[at]];
      if (most < x[column]) x[column] = most;
    }
  };
  const offset = (slot: number) => (slot < 0 ? 0 : slotOffset[slot]);
  const followAnchor = (column: number) => {
    const hop = anchor[column];
    if (!hop) return;
    const bend = offset(hop.toSlot) - offset(hop.fromSlot);
    const [from, to] = [columnOf[hop.from], columnOf[hop.to]];
    moveToward(column, from === column ? x[to] + bend : x[from] - bend);
  };

  const middle = order.rank[order.spine] + 1;
  const outward = [...leftToRight.slice(0, middle).reverse(), ...leftToRight.slice(middle)];
  for (const column of outward) moveToward(column, 0);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    outward.toReversed().forEach(followAnchor);
    outward.forEach(followAnchor);
  }
  return x;
}
