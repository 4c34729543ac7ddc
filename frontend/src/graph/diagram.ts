/** A diagram: the boxes, slots and links that a union becomes under the view options. */

import {
  type Chain,
  collapsedScopes,
  isShown,
  neighbourhood,
  neighbours,
  throughPlumbing,
  weightsAmong,
} from "./filters";
import { foldedWeights } from "./folding";
import { sameRef } from "./model";
import { CONTROL, type Entry, type Union, unionOf, type Wire } from "./union";
import type { DiagramSource, ViewOptions } from "./view";

export interface Scope {
  readonly path: string;
  readonly members: Entry[];
}

export interface Box {
  readonly index: number;
  /** Its node; for a scope, the first of its nodes. */
  readonly entry: Entry;
  /** `outside` is a stub for a node of an enclosing graph. */
  readonly kind: "node" | "scope" | "outside";
  readonly scope: Scope | undefined;
  /** The wires from weights that are drawn as rows of this box. */
  readonly folded: Wire[];
  readonly inputs: Slot[];
  readonly outputs: Slot[];
  /** How many of its neighbours the focus leaves out. */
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

export interface Diagram {
  readonly boxes: Box[];
  readonly slots: Slot[];
  readonly links: Link[];
  /** The box that shows a node: its own, its scope's, its holder's or its first consumer's. */
  readonly boxOf: Map<number, Box>;
}

export function buildDiagram(source: DiagramSource, options: ViewOptions): Diagram {
  return new DiagramBuilder(source, options).diagram;
}

class DiagramBuilder {
  readonly diagram: Diagram = { boxes: [], slots: [], links: [], boxOf: new Map() };
  private readonly union: Union;
  private folded = new Set<Entry>();
  private readonly slotsByKey = new Map<number | string, Slot>();

  constructor(
    private readonly source: DiagramSource,
    private readonly options: ViewOptions,
  ) {
    this.union = unionOf(source);
    const near = options.focus && neighbourhood(this.union, options.focus, options);
    const entries = this.withoutHidden(near ?? [...this.union.values()]);
    this.addBoxes(entries.filter((entry) => this.isInView(entry)));
    const nested = entries.filter((entry) => !this.isInView(entry));
    for (const entry of nested) this.joinHolder(entry);
    for (const entry of entries) if (!this.folded.has(entry)) this.addLinks(entry);
    for (const weight of [...this.folded].reverse()) this.joinOperands(weight);
    if (near) this.countBeyond(new Set(near));
  }

  private isInView(entry: Entry): boolean {
    return sameRef(entry.node.owner, this.source.owner);
  }

  private withoutHidden(entries: Entry[]): Entry[] {
    const { weights, plumbing } = this.options;
    const hidden = weights === "hidden" ? weightsAmong(entries) : undefined;
    return entries.filter(
      (entry) => !hidden?.has(entry) && (plumbing || entry.family !== "plumbing"),
    );
  }

  private addBoxes(entries: Entry[]): void {
    const holders = collapsedScopes(entries, this.options.collapsed);
    const loose = holders.size > 0 ? entries.filter((entry) => !holders.has(entry)) : entries;
    this.folded = foldedWeights(loose, this.options, this.source.ops);
    const scopeBoxes = new Map<string, Box>();
    for (const entry of entries) {
      const path = holders.get(entry);
      if (path !== undefined) {
        const box = scopeBoxes.get(path) ?? this.addBox(entry, "scope", { path, members: [] });
        scopeBoxes.set(path, box);
        box.scope?.members.push(entry);
        this.diagram.boxOf.set(entry.id, box);
      } else if (!this.folded.has(entry)) this.addBox(entry, "node");
    }
  }

  private addBox(entry: Entry, kind: Box["kind"], scope?: Scope): Box {
    const { boxes, boxOf } = this.diagram;
    const box = {
      index: boxes.length,
      entry,
      kind,
      scope,
      folded: [],
      inputs: [],
      outputs: [],
      beyond: 0,
    };
    boxes.push(box);
    boxOf.set(entry.id, box);
    return box;
  }

  /** What a subgraph reads from the graph in view is drawn as an input of the node that holds it. */
  private joinHolder(entry: Entry): void {
    let holder: Entry | undefined = entry;
    for (let depth = 0; holder && !this.isInView(holder) && depth < this.union.size; depth++) {
      holder = holder.node.owner ? this.union.get(holder.node.owner[0]) : undefined;
    }
    const box = holder && this.diagram.boxOf.get(holder.id);
    if (box) this.diagram.boxOf.set(entry.id, box);
  }

  /** What a folded weight is made from is found where the weight is. */
  private joinOperands({ id, ins }: Entry): void {
    const { boxOf } = this.diagram;
    const box = boxOf.get(id);
    for (const { from } of ins) {
      if (box && this.folded.has(from) && !boxOf.has(from.id)) boxOf.set(from.id, box);
    }
  }

  private addLinks(entry: Entry): void {
    const box = this.diagram.boxOf.get(entry.id);
    if (!box || box.kind === "outside") return;
    for (const wire of entry.ins) {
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
      if (!this.diagram.boxOf.has(first.from.id)) this.diagram.boxOf.set(first.from.id, box);
      return;
    }
    const origin = this.diagram.boxOf.get(first.from.id) ?? this.stubFor(first.from);
    if (!origin || (origin === box && !direct)) return;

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
