/**
 * Stage 3: put the columns in one left-to-right order with few crossings.
 *
 * Columns are inserted outward from the longest, each where it crosses least, and then sifted:
 * taken out and put back in their best place. A column looks at a bounded sample of the others.
 */

import type { Columns, Hop } from "./columns";
import { Groups, indices } from "./groups";
import { Sequence } from "./sequence";

export interface Order {
  readonly leftToRight: number[];
  readonly rank: Int32Array;
  /** The longest column, or -1 in an empty graph. */
  readonly spine: number;
  /** The hop by which each column hangs on one that was placed before it. */
  readonly anchor: (Hop | undefined)[];
}

const SIFTS = 2;
const SAMPLE = 48;
/** The cost, in crossings, of leaving a node on the same side as a sibling: it balances forks. */
const SAME_SIDE = 1 / 256;

export function orderColumns(columns: Columns, hops: Hop[], layerCount: number): Order {
  const bent = hops.filter((hop) => columns.columnOf[hop.from] !== columns.columnOf[hop.to]);
  const sifter = new Sifter(columns, bent, layerCount);
  const longerFirst = (a: number, b: number) =>
    columns.bottom[b] - columns.top[b] - (columns.bottom[a] - columns.top[a]) || a - b;
  const byLength = indices(columns.top.length).sort(longerFirst);
  const anchor: (Hop | undefined)[] = byLength.map(() => undefined);
  const parent = new Int32Array(byLength.length).fill(-1);
  const queue: number[] = [];
  let visited = 0;

  for (const root of byLength) {
    if (parent[root] >= 0) continue;
    parent[root] = root;
    sifter.sequence.insertBefore(root, sifter.sequence.end);
    for (queue.push(root); visited < queue.length; visited++) {
      const column = queue[visited];
      const children = [];
      for (const end of sifter.endsOf.of(column)) {
        const child = sifter.columnAt[end ^ 1];
        if (parent[child] >= 0) continue;
        parent[child] = column;
        anchor[child] = bent[end >> 1];
        children.push(child);
      }
      for (const child of children.sort(longerFirst)) {
        sifter.place(child, column);
        queue.push(child);
      }
    }
  }
  for (let round = 0; round < SIFTS; round++) {
    for (const column of queue) if (parent[column] !== column) sifter.place(column, parent[column]);
  }

  const leftToRight = sifter.sequence.toArray();
  const rank = new Int32Array(leftToRight.length);
  for (const [position, column] of leftToRight.entries()) rank[column] = position;
  return { leftToRight, rank, spine: byLength[0] ?? -1, anchor };
}

/** Hop `h` has the ends `2h`, its upper one, and `2h + 1`. */
class Sifter {
  readonly sequence: Sequence;
  readonly columnAt: Int32Array;
  readonly endsOf: Groups;
  private readonly hopsIn: Groups;
  /** Some of the columns that run right through each channel. */
  private readonly through: number[][];
  /** How the cost changes as the column being placed moves rightward past another. */
  private readonly change: Float64Array;
  private readonly isStop: Uint8Array;
  private stops: number[] = [];

  constructor(
    private readonly columns: Columns,
    private readonly hops: Hop[],
    layerCount: number,
  ) {
    const count = columns.top.length;
    this.sequence = new Sequence(count);
    this.change = new Float64Array(count);
    this.isStop = new Uint8Array(count);
    this.columnAt = new Int32Array(2 * hops.length).map(
      (_, end) => columns.columnOf[end & 1 ? hops[end >> 1].to : hops[end >> 1].from],
    );
    this.endsOf = new Groups(this.columnAt, count);
    const channels = hops.map((hop) => hop.channel);
    this.hopsIn = new Groups(channels, layerCount + 1);
    this.through = indices(layerCount + 1).map(() => []);
    for (let column = 0; column < count; column++) {
      for (let channel = columns.top[column] + 1; channel <= columns.bottom[column]; channel++) {
        const crowd = this.through[channel];
        if (crowd.length < SAMPLE && this.hopsIn.size(channel) > 0) crowd.push(column);
      }
    }
  }

  /** Put a column where it crosses least; of equal places, take the nearest to `parent`. */
  place(column: number, parent: number): void {
    const { sequence } = this;
    const { key } = sequence;
    const was = key[column];
    key[column] = Number.NaN;
    this.addCosts(column);
    this.addStop(parent, 0);
    key[column] = was;

    const stops = this.stops.sort((a, b) => key[a] - key[b]);
    const home = stops.indexOf(parent) + 1;
    const distance = (gap: number) => Math.abs(gap - home + 0.25);
    let [cost, least, best, current] = [0, 0, 0, 0];
    for (let gap = 1; gap <= stops.length; gap++) {
      const stop = stops[gap - 1];
      cost += this.change[stop];
      if (cost < least || (cost === least && distance(gap) < distance(best))) {
        [least, best] = [cost, gap];
      }
      if (key[stop] < was) current = cost;
      this.change[stop] = this.isStop[stop] = 0;
    }
    this.stops = [];

    if (sequence.has(column)) {
      if (current <= least) return;
      sequence.remove(column);
    }
    if (best >= home) sequence.insertAfter(column, stops[best - 1]);
    else sequence.insertBefore(column, stops[best]);
  }

  private addStop(column: number, change: number): void {
    if (!this.isStop[column]) this.stops.push(column);
    this.isStop[column] = 1;
    this.change[column] += change;
  }

  private addCosts(column: number): void {
    const { endsOf, hopsIn, columnAt, sequence } = this;
    const ownStride = Math.ceil(endsOf.size(column) / SAMPLE);
    for (let at = endsOf.start[column]; at < endsOf.start[column + 1]; at += ownStride) {
      this.addHopCosts(endsOf.members[at], ownStride);
    }
    const first = hopsIn.start[this.columns.top[column] + 1];
    const last = hopsIn.start[this.columns.bottom[column] + 1];
    const stride = Math.ceil((last - first) / (8 * SAMPLE));
    for (let at = first; at < last; at += stride) {
      const a = columnAt[2 * hopsIn.members[at]];
      const b = columnAt[2 * hopsIn.members[at] + 1];
      if (!sequence.has(a) || !sequence.has(b)) continue;
      const entering = sequence.key[a] < sequence.key[b] ? stride : -stride;
      this.addStop(a, entering);
      this.addStop(b, -entering);
    }
  }

  /** What one of the column's own hops would cross. */
  private addHopCosts(end: number, weight: number): void {
    const { hopsIn, columnAt, sequence } = this;
    const partner = columnAt[end ^ 1];
    if (!sequence.has(partner)) return;
    const side = (other: number) => Math.sign(sequence.key[other] - sequence.key[partner]) * weight;
    const { channel } = this.hops[end >> 1];
    for (const other of this.through[channel]) {
      if (sequence.has(other)) this.addStop(other, side(other));
    }
    const stride = Math.ceil(hopsIn.size(channel) / SAMPLE);
    for (let at = hopsIn.start[channel]; at < hopsIn.start[channel + 1]; at += stride) {
      const otherEnd = 2 * hopsIn.members[at] + (end & 1);
      const near = columnAt[otherEnd];
      const far = columnAt[otherEnd ^ 1];
      if (!sequence.has(near) || !sequence.has(far)) continue;
      if (far === partner) this.addStop(partner, side(near) * SAME_SIDE);
      else this.addStop(near, side(far) * stride);
    }
  }
}
