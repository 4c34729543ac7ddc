/** Stage 1: break cycles, and give each box a layer. */

import { Groups } from "./groups";
import type { LayoutInput } from "./types";

export interface Layers {
  readonly layer: Int32Array;
  readonly count: number;
  /** The box at each end of a link. */
  readonly source: Int32Array;
  readonly target: Int32Array;
  /** 1 for a link that closes a cycle. */
  readonly back: Uint8Array;
  /** The length of the longest path through each link. Main chains follow the highest. */
  readonly reach: Float64Array;
}

/** On a path, a box that depends on a graph input outweighs any chain of constants. */
const DYNAMIC_WEIGHT = 1000;
/** A longer chain of constants gets no more layers to itself than this. */
const DEEPEST_WEIGHT = 6;

export function assignLayers(input: LayoutInput): Layers {
  const boxes = input.width.length;
  const source = input.linkFrom.map((slot) => input.slotBox[slot]);
  const target = input.linkTo.map((slot) => input.slotBox[slot]);
  const { order, back } = breakCycles(boxes, source, target);
  const links = forwardLinks(order, source, back);

  const data = links.filter((link) => !input.linkWeak[link]);
  const fixed = input.constant;
  const stack = new Stack(fixed, links, source, target);
  const { layer, weightDepth } = stack;
  stack.levelWith(input.levelWith);
  const feeders = new Set(input.groups.flatMap((members) => stack.putUnderFeeders(members)));

  const highest = layer.slice();
  const inTree = feederTrees(boxes, links, source, target);
  const lowest = new Int32Array(boxes).fill(2 ** 30);
  for (const link of links.toReversed()) {
    const box = source[link];
    const gap = fixed[box] ? 1 : Math.max(1, weightDepth[target[link]]);
    lowest[box] = Math.min(lowest[box], Math.max(highest[box], layer[target[link]] - gap));
    if (fixed[box] || (inTree[box] && !feeders.has(box))) layer[box] = lowest[box];
  }
  const count = layer.reduce((most, each) => Math.max(most, each + 1), 0);
  return { layer, count, source, target, back, reach: longestPaths(fixed, data, source, target) };
}

/** Puts each box as high as it may be. */
class Stack {
  readonly layer: Int32Array;
  /** How many layers the weights of a box take, with their conversions. */
  readonly weightDepth: Int32Array;
  /** The highest layer that they may take. Any higher, and they would crowd out earlier weights. */
  private readonly ceiling: Int32Array;

  constructor(
    private readonly fixed: Uint8Array,
    private readonly links: Int32Array,
    private readonly source: Int32Array,
    private readonly target: Int32Array,
  ) {
    this.layer = new Int32Array(fixed.length);
    this.ceiling = new Int32Array(fixed.length);
    const depth = new Int32Array(fixed.length);
    for (const link of links) {
      const [from, to] = [source[link], target[link]];
      if (fixed[from]) depth[to] = Math.min(Math.max(depth[to], depth[from] + 1), DEEPEST_WEIGHT);
    }
    this.weightDepth = depth.map((layers, box) => (fixed[box] ? 0 : layers));
    this.settle();
  }

  levelWith(others: Int32Array): void {
    const { layer } = this;
    others.forEach((other, box) => {
      if (other >= 0) layer[box] = Math.max(layer[box], layer[other]);
    });
    this.settle();
  }

  /** Keep a group below the boxes that feed it, and give those. */
  putUnderFeeders(members: Int32Array): number[] {
    const { layer, ceiling, weightDepth, fixed, links, source, target } = this;
    const group = new Set(members);
    const fed = new Set(members);
    const feeders: number[] = [];
    for (const link of links) {
      const [from, to] = [source[link], target[link]];
      if (fed.has(from)) fed.add(to);
      else if (group.has(to) && !fixed[from]) feeders.push(from);
    }
    const top = feeders.reduce((lowest, box) => Math.max(lowest, layer[box] + 1), 0);
    for (const box of members) {
      if (fixed[box]) continue;
      ceiling[box] = Math.max(ceiling[box], top);
      layer[box] = Math.max(layer[box], top + weightDepth[box]);
    }
    this.settle();
    return feeders;
  }

  private settle(): void {
    const { layer, ceiling, weightDepth, links, source, target } = this;
    for (const link of links) {
      const [from, to] = [source[link], target[link]];
      ceiling[to] = Math.max(ceiling[to], weightDepth[from] > 0 ? layer[from] : ceiling[from]);
      layer[to] = Math.max(layer[to], layer[from] + 1, ceiling[to] + weightDepth[to]);
    }
  }
}

/** A depth-first walk from the sources. Gives a topological order of what is left. */
function breakCycles(boxes: number, source: Int32Array, target: Int32Array) {
  const [UNSEEN, OPEN, DONE] = [0, 1, 2];
  const leaving = new Groups(source, boxes);
  const next = leaving.start.slice();
  const state = new Uint8Array(boxes);
  const back = new Uint8Array(source.length);
  const order = new Int32Array(boxes);
  const fed = new Uint8Array(boxes);
  for (const box of target) fed[box] = 1;
  let unplaced = boxes;
  for (let turn = 0; turn < 2 * boxes; turn++) {
    const root = turn % boxes;
    if (state[root] !== UNSEEN || (turn < boxes && fed[root])) continue;
    const stack = [root];
    while (stack.length > 0) {
      const box = stack[stack.length - 1];
      state[box] = OPEN;
      if (next[box] === leaving.start[box + 1]) {
        state[box] = DONE;
        order[--unplaced] = box;
        stack.pop();
        continue;
      }
      const link = leaving.members[next[box]++];
      if (state[target[link]] === OPEN) back[link] = 1;
      else if (state[target[link]] === UNSEEN) stack.push(target[link]);
    }
  }
  return { order, back };
}

/** Sorted so that all the links into a box come before any that leaves it. */
function forwardLinks(order: Int32Array, source: Int32Array, back: Uint8Array): Int32Array {
  const position = new Int32Array(order.length);
  for (let at = 0; at < order.length; at++) position[order[at]] = at;
  const keys = source.map((box, link) => (back[link] ? -1 : position[box]));
  return new Groups(keys, order.length).members;
}

/** The boxes whose ancestors feed nothing else: lowering one lengthens no link. */
function feederTrees(boxes: number, links: Int32Array, source: Int32Array, target: Int32Array) {
  const consumer = new Int32Array(boxes).fill(-1);
  const forks = new Uint8Array(boxes);
  for (const link of links) {
    const box = source[link];
    if (consumer[box] >= 0 && consumer[box] !== target[link]) forks[box] = 1;
    consumer[box] = target[link];
  }
  const inTree = new Uint8Array(boxes).fill(1);
  for (const link of links) {
    if (forks[source[link]] || !inTree[source[link]]) inTree[target[link]] = 0;
  }
  return inTree;
}

function longestPaths(
  fixed: Uint8Array,
  links: Int32Array,
  source: Int32Array,
  target: Int32Array,
) {
  const weight = Float64Array.from(fixed).map((isFixed) => (isFixed ? 1 : DYNAMIC_WEIGHT));
  const [above, below] = [weight.slice(), weight.slice()];
  for (const link of links) {
    const box = target[link];
    above[box] = Math.max(above[box], above[source[link]] + weight[box]);
  }
  const reach = new Float64Array(source.length);
  for (const link of links.toReversed()) {
    const box = source[link];
    below[box] = Math.max(below[box], below[target[link]] + weight[box]);
    reach[link] = above[box] + below[target[link]];
  }
  return reach;
}
