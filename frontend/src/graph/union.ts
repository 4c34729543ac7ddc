/** Every node and edge that exists at any step of a diagram source, each with its lifetime. */

import { isConversionOp } from "./conversions";
import { IdMap } from "./idMap";
import { definitionOf, type Family, type Input, type Node, type Port } from "./model";
import { executionOrder, UNSEEN } from "./order";
import type { DiagramSource, Lookup } from "./view";

/** In steps from the start: it is there from `born` until just before `died`. */
export interface Lifetime {
  born: number;
  died: number;
}

export interface Entry extends Lifetime {
  readonly id: number;
  /** The latest version. */
  node: Node;
  readonly versions: Node[];
  family: Family;
  isConversion: boolean;
  /** Whether it is a constant, or is computed from constants alone. */
  isWeight: boolean;
  /** Its position in execution order. */
  rank: number;
  /** The last step that adds, changes or removes it, or 0. */
  lastTouched: number;
  /** The first such step, or `FOREVER`. */
  firstTouched: number;
  ins: readonly Wire[];
  outs: readonly Wire[];
}

/** Stands for both the output and the input of a control edge. */
export const CONTROL = -1;
/** The largest integer that Chromium stores without a box. */
export const FOREVER = 2 ** 30 - 1;

export interface Wire extends Lifetime {
  readonly from: Entry;
  readonly output: number;
  readonly to: Entry;
  readonly input: number;
  /** Every description that the consumer gives of it. */
  readonly ports: Port[];
  /** For a wire that only stands for several which lie end to end: those. */
  readonly parts?: readonly Wire[];
}

export interface Union {
  readonly byId: Pick<IdMap<Entry>, "get" | "all">;
  /** In execution order. */
  readonly order: readonly Entry[];
}

/** By the steps, which sources that differ only in the subgraph in view have in common. */
const unions = new WeakMap<DiagramSource["steps"], [DiagramSource["nodes"], Union]>();

export function unionOf(source: DiagramSource): Union {
  const known = unions.get(source.steps);
  if (known?.[0] === source.nodes) return known[1];
  const byId = new UnionBuilder(source).entries;
  const union = { byId, order: executionOrder(byId.all) };
  for (const entry of union.order) entry.isWeight = isWeight(entry);
  unions.set(source.steps, [source.nodes, union]);
  return union;
}

export function isData(wire: Wire): boolean {
  return wire.input !== CONTROL;
}

function isWeight({ node, family, ins }: Entry): boolean {
  if (node.constant) return true;
  if (family === "io" || family === "state" || node.subgraphs?.length) return false;
  return !ins.some(carriesActivation) && ins.some(isData);
}

function carriesActivation(wire: Wire): boolean {
  return isData(wire) && !wire.from.isWeight;
}

/** Whether some step adds, changes or removes the node. */
export function isTouched(entry: Entry): boolean {
  return entry.lastTouched > 0;
}

export function coexist(a: Lifetime, b: Lifetime): boolean {
  return a.born < b.died && b.born < a.died;
}

export function isAlive(wire: Wire, lookup: Lookup): boolean {
  if (wire.parts) return wire.parts.every((part) => isAlive(part, lookup));
  const consumer = lookup(wire.to.id);
  if (wire.input === CONTROL) return consumer?.after?.includes(wire.from.id) ?? false;
  const source = consumer?.inputs?.[wire.input]?.source;
  return source?.[0] === wire.from.id && source[1] === wire.output;
}

function touch(entry: Entry, time: number): void {
  entry.firstTouched = Math.min(entry.firstTouched, time);
  entry.lastTouched = time;
}

const NONE: readonly never[] = [];

/** Add a wire to a list. A short list is made anew, since `push` would reserve room for 16 more. */
function withWire(wires: readonly Wire[], wire: Wire): readonly Wire[] {
  if (wires.length === 0) return [wire];
  if (wires.length === 1) return [wires[0], wire];
  (wires as Wire[]).push(wire);
  return wires;
}

class UnionBuilder {
  readonly entries = new IdMap<Entry>();
  /** For a node that steps rewire: every wire that each input has had, the present one last. */
  private readonly histories = new Map<Entry, Map<number, Wire[]>>();

  constructor(private readonly source: DiagramSource) {
    // Nodes come in any order, so all of a state's nodes are entered before any is wired.
    const first = source.nodes.map((node) => this.enter(node, 0));
    for (const entry of first) this.connect(entry, 0);
    source.steps.forEach((step, index) => {
      const put = step.put.map((node) => this.enter(node, index + 1));
      for (const entry of put) this.connect(entry, index + 1);
      for (const id of step.removed) this.remove(id, index + 1);
    });
  }

  private enter(node: Node, time: number): Entry {
    const { id } = node;
    const { name, family } = definitionOf(node, this.source.ops);
    const converts = isConversionOp(name, node);
    const known = this.entries.get(id);
    if (known) {
      known.versions.push(node);
      touch(known, time);
      return Object.assign(known, { node, family, isConversion: converts });
    }
    const entry: Entry = {
      id,
      node,
      family,
      isConversion: converts,
      isWeight: false,
      rank: UNSEEN,
      versions: [node],
      ins: NONE,
      outs: NONE,
      born: time,
      died: FOREVER,
      firstTouched: time || FOREVER,
      lastTouched: time,
    };
    this.entries.add(entry);
    return entry;
  }

  private remove(id: number, time: number): void {
    const entry = this.entries.get(id);
    if (!entry) return;
    entry.died = time;
    touch(entry, time);
    for (const wire of entry.ins) wire.died = Math.min(wire.died, time);
  }

  private connect(entry: Entry, time: number): void {
    const { inputs = NONE, after = NONE } = entry.node;
    if (entry.versions.length === 1) {
      for (let index = 0; index < inputs.length; index++) {
        const { source, port } = inputs[index];
        if (source) this.addWire(source[0], source[1], entry, index, time, [port]);
      }
      for (const id of after) this.addWire(id, CONTROL, entry, CONTROL, time, []);
      return;
    }
    const previous = entry.died === FOREVER ? entry.versions.at(-2) : undefined;
    const old = previous?.inputs ?? [];
    entry.died = FOREVER;
    for (let index = 0; index < Math.max(inputs.length, old.length); index++) {
      if (inputs[index] !== old[index]) this.rewire(entry, index, inputs[index], time);
    }
    if (after.length === 0 || after === previous?.after) return;
    const known = new Set(entry.ins.filter((w) => w.input === CONTROL).map((w) => w.from.id));
    for (const id of after) if (!known.has(id)) this.addWire(id, CONTROL, entry, CONTROL, time, []);
  }

  private rewire(entry: Entry, index: number, input: Input | undefined, time: number): void {
    const history = this.historyOf(entry, index);
    const present = history.at(-1);
    if (present) present.died = Math.min(present.died, time);
    if (!input?.source) return;
    const [id, output] = input.source;
    const wire =
      history.find((each) => each.from.id === id && each.output === output) ??
      this.addWire(id, output, entry, index, time, []);
    if (!wire) return;
    wire.died = FOREVER;
    wire.ports.push(input.port);
    if (wire !== present) history.push(wire);
  }

  private historyOf(entry: Entry, index: number): Wire[] {
    const byInput = this.histories.get(entry) ?? new Map(entry.ins.map((w) => [w.input, [w]]));
    this.histories.set(entry, byInput);
    const history = byInput.get(index) ?? [];
    byInput.set(index, history);
    return history;
  }

  private addWire(
    id: number,
    output: number,
    to: Entry,
    input: number,
    born: number,
    ports: Port[],
  ) {
    const from = this.entries.get(id);
    if (!from) return undefined;
    const wire: Wire = { from, output, to, input, born, died: FOREVER, ports };
    from.outs = withWire(from.outs, wire);
    to.ins = withWire(to.ins, wire);
    return wire;
  }
}
