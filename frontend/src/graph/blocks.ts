/** The tree of blocks of the graph in view. A block is a scope, or a stretch of nodes in none. */

import { sameRef } from "./model";
import { scopeOf } from "./scopes";
import { type Entry, FOREVER, type Union, unionOf, type Wire } from "./union";
import type { DiagramSource, Lookup } from "./view";

export interface Tally {
  nodes: number;
  /** Those that run at each inference. */
  conversions: number;
  /** Moved by the conversions whose size is known. */
  bytes: number;
  /** How many have a dynamic or unknown size. */
  unsized: number;
  weightConversions: number;
}

interface Counted {
  readonly state: number | Lookup;
  readonly tally: Tally;
}

export class Block {
  /** In execution order. */
  readonly children: Block[] = [];
  /** Its nodes that are in none of its children. A weight is with its first reader. */
  readonly members: Entry[] = [];
  /** The wires that come from outside it, except from weights. */
  readonly ins: Wire[] = [];
  readonly depth: number;
  /** How many of the model's ops it holds. Fusions and conversions do not change that. */
  size = 0;
  /** Whether it only wraps most of the model, so that its children are the top-level blocks. */
  isWrapper = false;
  /** Its first and last node in execution order, weights aside. */
  first?: Entry;
  last?: Entry;
  firstTouched = FOREVER;
  lastTouched = 0;
  /** For each side of a frame, the last count of `tallyOf` and the state that it holds for. */
  readonly counted: Record<"before" | "after", Counted | null> = { before: null, after: null };

  constructor(
    readonly path: string,
    readonly parent?: Block,
    /** False for a stretch of nodes that have no scope of their own. */
    readonly isScope = true,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
    parent?.children.push(this);
  }
}

/** A model with more ops than this opens on its blocks. */
const LARGE = 80;
/** A model with more than this is cut into stretches, even if it has no scopes. */
const HUGE = 5000;
const SHORTEST_STRETCH = 3;
const LONGEST_STRETCH = 200;
const DEEPEST = 24;
/** With more graph inputs than this, such as a cache for each layer, each joins its reader. */
const MOST_INPUTS = 6;

const trees = new WeakMap<Union, BlockTree>();

export function blockTreeOf(source: DiagramSource): BlockTree {
  const union = unionOf(source);
  const known = trees.get(union);
  const tree =
    known && sameRef(known.owner, source.owner) ? known : new BlockTree(union, source.owner);
  trees.set(union, tree);
  return tree;
}

/** Whether the node does the model's work, unlike a weight or an inserted conversion. */
export function isOp({ isWeight, isConversion, family, node }: Entry): boolean {
  const isInserted = isConversion && (node.inserted_by || node.op !== "Cast");
  return !isWeight && !isInserted && family !== "io" && family !== "plumbing";
}

/** Whether the node is an op of the model, as it is at the start of the steps. */
export function isModelOp(entry: Entry): boolean {
  return entry.born === 0 && isOp(entry);
}

function sizeOf(entry: Entry): number {
  return isModelOp(entry) ? entry.node.original_names?.length || 1 : 0;
}

function commonBlock(one: Block, other: Block): Block {
  let [a, b] = [one, other];
  while (a !== b) {
    if (a.depth >= b.depth) a = a.parent as Block;
    else b = b.parent as Block;
  }
  return a;
}

export class BlockTree {
  readonly root = new Block("");
  /** Whether it is easier to read as blocks than as nodes. */
  readonly isLarge: boolean;
  /** All but the root. Parents come before their children. */
  private readonly blocks: Block[] = [];
  private readonly byPath = new Map([["", this.root]]);
  /** The innermost block of each node, by rank. */
  private readonly homes: Block[];

  constructor(
    readonly union: Union,
    readonly owner: DiagramSource["owner"],
  ) {
    this.homes = union.order.map(() => this.root);
    const ops = union.order.filter((entry) => !entry.isWeight && this.isInView(entry));
    this.placeByScope(ops);
    for (const entry of ops) this.homeOf(entry).size += sizeOf(entry);
    this.upward((block, parent) => {
      parent.size += block.size;
    });
    const { size } = this.root;
    const inBlocks = this.findWrappers();
    this.isLarge = size > HUGE || (size > LARGE && 2 * inBlocks >= size);
    if (this.isLarge) this.gatherStretches(ops);
    this.placeTheRest(ops);
    this.fill();
  }

  homeOf(entry: Entry): Block {
    return this.homes[entry.rank];
  }

  at(path: string): Block | undefined {
    return this.byPath.get(path);
  }

  private isInView(entry: Entry): boolean {
    return sameRef(entry.node.owner, this.owner);
  }

  private upward(visit: (block: Block, parent: Block) => void): void {
    for (const block of this.blocks.toReversed()) visit(block, block.parent as Block);
  }

  private add(block: Block): Block {
    this.byPath.set(block.path, block);
    this.blocks.push(block);
    return block;
  }

  private blockFor(scope: string): Block {
    let block = this.byPath.get(scope);
    if (block) return block;
    block = this.root;
    for (const name of scope.split("/", DEEPEST)) {
      if (!name) continue;
      const path: string = block.path ? `${block.path}/${name}` : name;
      block = this.byPath.get(path) ?? this.add(new Block(path, block));
    }
    return block;
  }

  /** An op with no scope joins the block around it, and a conversion the block at either end. */
  private placeByScope(ops: Entry[]): void {
    const { homes, root } = this;
    const unscoped: Entry[] = [];
    // Most nodes have the scope of the one before, which saves looking it up.
    let [lastScope, lastBlock] = ["", root];
    for (const entry of ops) {
      if (entry.family === "io") continue;
      const scope = scopeOf(entry.node);
      const producer = scope ? undefined : entry.ins.find(({ from }) => !from.isWeight)?.from;
      if (scope !== lastScope) [lastScope, lastBlock] = [scope, this.blockFor(scope)];
      homes[entry.rank] = producer ? this.homeOf(producer) : lastBlock;
      if (!scope) unscoped.push(entry);
    }
    for (const entry of unscoped.reverse()) {
      const above = this.homeOf(entry);
      const below = entry.outs[0] ? this.homeOf(entry.outs[0].to) : root;
      if (!entry.isConversion) homes[entry.rank] = commonBlock(above, below);
      else if (above === root) homes[entry.rank] = below;
    }
  }

  /** Gives the number of ops that lie in top-level blocks. */
  private findWrappers(): number {
    const holdsSeveral = (block: Block) => block.size > 1;
    const wraps = (block: Block) =>
      3 * block.size >= 2 * this.root.size &&
      (block.size > HUGE || block.children.some(holdsSeveral));
    let inBlocks = 0;
    for (let wrapper: Block | undefined = this.root; wrapper; ) {
      wrapper.isWrapper = true;
      const inner: Block | undefined = wrapper.children.find(wraps);
      for (const child of wrapper.children) {
        if (child !== inner && holdsSeveral(child)) inBlocks += child.size;
      }
      wrapper = inner;
    }
    return inBlocks;
  }

  /** The nodes between two top-level blocks make a block too, if there are more than a few. */
  private gatherStretches(ops: Entry[]): void {
    let [stretch, size, count]: [Entry[], number, number] = [[], 0, 0];
    let around = this.root;
    const finish = () => {
      if (stretch.length === 0) return;
      if (size >= SHORTEST_STRETCH) {
        const block = this.add(new Block(`${around.path}//part.${count++}`, around, false));
        block.size = size;
        for (const entry of stretch) this.homes[entry.rank] = block;
      }
      [stretch, size] = [[], 0];
    };
    for (const entry of ops) {
      if (entry.family === "io") continue;
      let block = this.homeOf(entry);
      while (!block.isWrapper && block.size <= 1) block = block.parent as Block;
      if (block !== around || size >= LONGEST_STRETCH) finish();
      if (!block.isWrapper) continue;
      around = block;
      stretch.push(entry);
      size += sizeOf(entry);
    }
    finish();
  }

  /** A subgraph's nodes are where its holder is, and weights where they are read. */
  private placeTheRest(ops: Entry[]): void {
    const { homes, union } = this;
    const inputs = ops.filter(({ family, outs }) => family === "io" && outs.length > 0);
    for (const input of inputs.length > MOST_INPUTS ? inputs : []) {
      homes[input.rank] = input.outs.map(({ to }) => this.homeOf(to)).reduce(commonBlock);
    }
    for (const entry of union.order) {
      if (this.isInView(entry)) continue;
      let holder: Entry | undefined = entry;
      while (holder && !this.isInView(holder)) {
        holder = holder.node.owner ? union.byId.get(holder.node.owner[0]) : undefined;
      }
      if (holder) homes[entry.rank] = this.homeOf(holder);
    }
    for (const entry of union.order.toReversed()) {
      const reader = entry.isWeight && this.isInView(entry) && entry.outs[0]?.to;
      if (reader) homes[entry.rank] = this.homeOf(reader);
    }
  }

  private fill(): void {
    for (const entry of this.union.order) {
      const home = this.homeOf(entry);
      home.members.push(entry);
      home.firstTouched = Math.min(home.firstTouched, entry.firstTouched);
      home.lastTouched = Math.max(home.lastTouched, entry.lastTouched);
      if (!entry.isWeight && entry.family !== "io" && this.isInView(entry)) {
        for (let block: Block | undefined = home; block; block = block.parent) {
          block.first ??= entry;
          block.last = entry;
        }
      }
      for (const wire of entry.ins) {
        if (wire.from.isWeight) continue;
        const common = commonBlock(home, this.homeOf(wire.from));
        for (let block = home; block !== common; block = block.parent as Block)
          block.ins.push(wire);
      }
    }
    const rank = (block: Block) => block.first?.rank ?? FOREVER;
    this.upward((block, parent) => {
      parent.firstTouched = Math.min(parent.firstTouched, block.firstTouched);
      parent.lastTouched = Math.max(parent.lastTouched, block.lastTouched);
    });
    const byRank = (a: Block, b: Block) => rank(a) - rank(b);
    for (const { children } of this.byPath.values()) if (children.length > 1) children.sort(byRank);
  }
}
