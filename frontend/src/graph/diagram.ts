/** A diagram: the boxes, slots and links that a union becomes under the view options. */

import { type BlockBox, blockBoxOf } from "./blockBoxes";
import type { Block } from "./blocks";
import { type Chain, isShown, neighbourhood, neighbours, throughPlumbing } from "./filters";
import { foldedWeights } from "./folding";
import { sameRef } from "./model";
import { type Unfolding, unfold } from "./openBlocks";
import { CONTROL, coexist, type Entry, type Union, unionOf, type Wire } from "./union";
import type { DiagramSource, ViewOptions } from "./view";

export interface Box {
  readonly index: number;
  /** Its node; for a closed block, the first of its nodes. */
  readonly entry: Entry;
  /** `outside` is a stub for a node of an enclosing graph. */
  readonly kind: "node" | "block" | "outside";
  readonly block: BlockBox | undefined;
  /** The wires from weights that are drawn as rows of this box. */
  readonly folded: Wire[];
  readonly inputs: Slot[];
  readonly outputs: Slot[];
  /** How many of its neighbours the focus leaves out; for a block, how many of its edges are not drawn. */
  beyond: number;
}

export interface Slot {
  readonly index: number;
  readonly box: Box;
  readonly links: Link[];
}

export interface Link {
  readonly index: number;
  readonly from: Slot;
  readonly to: Slot;
  /** From the producer to the consumer; more than one where plumbing is hidden. */
  readonly wires: readonly Wire[];
}

export interface OpenBlock {
  readonly block: Block;
  /** How many open blocks lie around it. */
  readonly level: number;
  readonly boxes: Box[];
}

export interface Diagram {
  readonly boxes: Box[];
  readonly slots: Slot[];
  readonly links: Link[];
  /** The box that shows a node: its own, its block's, its holder's or its first consumer's. */
  readonly boxOf: { get(id: number): Box | undefined };
  readonly openBlocks: OpenBlock[];
  /** Whether it shows the top-level blocks, with none open. */
  readonly isOverview: boolean;
}

/** A closed block shows no more than this many tensors to or from any one box. */
const MOST_PARALLEL = 4;

export function buildDiagram(source: DiagramSource, options: ViewOptions): Diagram {
  return new DiagramBuilder(source, options).diagram;
}

class DiagramBuilder {
  readonly diagram: Diagram;
  private readonly union: Union;
  private readonly unfolding: Unfolding | undefined;
  private readonly boxById = new Map<number, Box>();
  private readonly boxByBlock = new Map<Block, Box>();
  private folded = new Set<Entry>();
  private readonly slotsByKey = new Map<number | string, Slot>();
  /** The links to and from closed blocks, by their two boxes. */
  private readonly parallel = new Map<number, Link[]>();

  constructor(
    private readonly source: DiagramSource,
    private readonly options: ViewOptions,
  ) {
    this.union = unionOf(source);
    const near = options.focus && neighbourhood(this.union, options.focus, options);
    this.unfolding = near ? undefined : unfold(source, options.blocks);
    const { closed = [], opened = [] } = this.unfolding ?? {};
    const isOverview = closed.length > 0 && opened.length === 0;
    const boxOf = { get: (id: number) => this.boxById.get(id) ?? this.closedBoxOf(id) };
    this.diagram = { boxes: [], slots: [], links: [], boxOf, openBlocks: [], isOverview };

    const shown = near ?? this.unfolding?.entries ?? this.union.byId.all;
    const entries = this.withoutHidden(shown);
    this.addBoxes(entries.filter((entry) => this.isInView(entry)));
    const blocks = closed.map((row) => this.addBlock(row));
    const nested = entries.filter((entry) => !this.isInView(entry));
    for (const entry of nested) this.joinHolder(entry);
    for (const entry of entries) {
      if (!this.folded.has(entry)) this.addLinks(this.boxById.get(entry.id), entry.ins);
    }
    for (const box of blocks) for (const { ins } of box.block?.row ?? []) this.addLinks(box, ins);
    for (const weight of [...this.folded].reverse()) this.joinOperands(weight);
    if (near) this.countBeyond(new Set(near));
    if (this.unfolding) this.listOpenBlocks(this.unfolding);
  }

  private closedBoxOf(id: number): Box | undefined {
    const entry = this.union.byId.get(id);
    let block = entry && this.unfolding?.tree.homeOf(entry);
    while (block && !this.boxByBlock.has(block)) block = block.parent;
    return block && this.boxByBlock.get(block);
  }

  private isInView(entry: Entry): boolean {
    return sameRef(entry.node.owner, this.source.owner);
  }

  private withoutHidden(entries: readonly Entry[]): Entry[] {
    const { weights, plumbing } = this.options;
    return entries.filter(
      (entry) =>
        !(weights === "hidden" && entry.isWeight) && (plumbing || entry.family !== "plumbing"),
    );
  }

  private addBoxes(entries: Entry[]): void {
    this.folded = foldedWeights(entries, this.options, this.source.ops);
    for (const entry of entries) if (!this.folded.has(entry)) this.addBox(entry, "node");
  }

  private addBlock(row: Block[]): Box {
    const box = this.addBox(row[0].first as Entry, "block", blockBoxOf(row));
    for (const block of row) this.boxByBlock.set(block, box);
    return box;
  }

  private listOpenBlocks({ opened, tree }: Unfolding): void {
    const listed = new Map<Block | undefined, OpenBlock>();
    const around = (inner: Block | undefined) => {
      const found = [];
      for (let block = inner; block; block = block.parent) found.push(listed.get(block) ?? []);
      return found.flat();
    };
    for (const block of opened)
      listed.set(block, { block, level: around(block).length, boxes: [] });
    for (const box of opened.length > 0 ? this.diagram.boxes : []) {
      for (const { boxes } of around(tree.homeOf(box.entry))) boxes.push(box);
    }
    for (const each of listed.values()) this.diagram.openBlocks.push(each);
  }

  private addBox(entry: Entry, kind: Box["kind"], block?: BlockBox): Box {
    const { boxes } = this.diagram;
    const box = {
      index: boxes.length,
      entry,
      kind,
      block,
      folded: [],
      inputs: [],
      outputs: [],
      beyond: 0,
    };
    boxes.push(box);
    this.boxById.set(entry.id, box);
    return box;
  }

  /** What a subgraph reads from the graph in view is drawn as an input of the node that holds it. */
  private joinHolder(entry: Entry): void {
    let holder: Entry | undefined = entry;
    for (
      let depth = 0;
      holder && !this.isInView(holder) && depth < this.union.order.length;
      depth++
    ) {
      holder = holder.node.owner ? this.union.byId.get(holder.node.owner[0]) : undefined;
    }
    const box = holder && this.diagram.boxOf.get(holder.id);
    if (box) this.boxById.set(entry.id, box);
  }

  /** What a folded weight is made from is found where the weight is. */
  private joinOperands({ id, ins }: Entry): void {
    const box = this.boxById.get(id);
    for (const { from } of ins) {
      if (box && this.folded.has(from) && !this.boxById.has(from.id))
        this.boxById.set(from.id, box);
    }
  }

  private addLinks(box: Box | undefined, ins: readonly Wire[]): void {
    if (!box || box.kind === "outside") return;
    for (const wire of ins) {
      if (!isShown(wire, this.options)) continue;
      if (this.options.plumbing || wire.from.family !== "plumbing") this.addLink(box, [wire], "");
      else {
        for (const chain of throughPlumbing(wire, this.source.ops)) {
          this.addLink(box, wiresOf(chain), chain.element);
        }
      }
    }
  }

  private addLink(box: Box, wires: Wire[], element: string): void {
    const [first, last] = [wires[0], wires[wires.length - 1]];
    const direct = box.kind === "node" && box.entry === last.to;
    if (this.folded.has(first.from)) {
      if (direct)
        box.folded.push(wires.length === 1 ? first : { ...last, from: first.from, parts: wires });
      if (!this.boxById.has(first.from.id)) this.boxById.set(first.from.id, box);
      return;
    }
    const origin = this.diagram.boxOf.get(first.from.id) ?? this.stubFor(first.from);
    if (!origin || (origin === box && !direct)) return;
    const parallel = origin.block || box.block ? this.linksBetween(origin, box) : undefined;
    if (parallel && this.isSurplus(parallel, wires, origin, box)) return;

    const control = last.input === CONTROL;
    const tensor = control
      ? slotKey(origin.entry, CONTROL, 1)
      : slotKey(first.from, first.output, 1);
    const from = this.slot(tensor, origin);
    let key: number | string = slotKey(box.entry, last.input, 0);
    if (!direct && !control) key = `${box.index}<${from.index}`;
    else if (element) key = `${key}${element}`;
    const to = this.slot(key, box);
    if (to.links.length === 0) box.inputs.push(to);
    if (from.links.length === 0) origin.outputs.push(from);
    const link = { index: this.diagram.links.length, from, to, wires };
    this.diagram.links.push(link);
    from.links.push(link);
    to.links.push(link);
    parallel?.push(link);
  }

  private linksBetween(from: Box, to: Box): Link[] {
    const key = from.index * 2 ** 26 + to.index;
    const links = this.parallel.get(key) ?? [];
    this.parallel.set(key, links);
    return links;
  }

  /** Whether a link would only double one to or from a closed block, or be one too many. */
  private isSurplus(parallel: Link[], wires: Wire[], origin: Box, box: Box): boolean {
    const [first, last] = [wires[0], wires[wires.length - 1]];
    let others = 0;
    for (const link of parallel) {
      const [head, tail] = [link.wires[0], link.wires[link.wires.length - 1]];
      const isSameTensor = head.from === first.from && head.output === first.output;
      if (!isSameTensor) others += Number(coexist(tail, last));
      else if (box.block && tail.born <= last.born && last.died <= tail.died) return true;
    }
    if (others >= MOST_PARALLEL) (origin.block ? origin : box).beyond++;
    return others >= MOST_PARALLEL;
  }

  private stubFor(entry: Entry): Box | undefined {
    const hidden = this.options.weights === "hidden" && entry.node.constant;
    return hidden || this.isInView(entry) ? undefined : this.addBox(entry, "outside");
  }

  private slot(key: number | string, box: Box): Slot {
    let slot = this.slotsByKey.get(key);
    if (!slot) {
      slot = { index: this.diagram.slots.length, box, links: [] };
      this.diagram.slots.push(slot);
      this.slotsByKey.set(key, slot);
    }
    return slot;
  }

  private countBeyond(near: Set<Entry>): void {
    for (const box of this.diagram.boxes) {
      if (box.kind !== "node") continue;
      for (const other of neighbours(box.entry, this.options)) if (!near.has(other)) box.beyond++;
    }
  }
}

/** The first few ports of a node, which are nearly all ports, get a key that is cheap to hash. */
function slotKey(entry: Entry, port: number, side: 0 | 1): number | string {
  return port < 7 ? entry.id * 16 + side * 8 + port + 1 : `${entry.id}:${side}:${port}`;
}

function wiresOf(chain: Chain): Wire[] {
  const wires = [];
  for (let each: Chain | undefined = chain; each; each = each.rest) wires.push(each.wire);
  return wires;
}
