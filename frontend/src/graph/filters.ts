/** Which of a union's nodes the view options leave out. */

import { definitionOf, type OpTable } from "./model";
import { CONTROL, type Entry, type Union, type Wire } from "./union";
import type { Focus, ViewOptions } from "./view";

/** A node with more neighbours than this is shown in a focus, but not looked past. */
const HUB = 12;

export function neighbours(entry: Entry, options: ViewOptions): Set<Entry> {
  const found = new Set<Entry>();
  for (const wire of entry.ins) if (isShown(wire, options)) found.add(wire.from);
  for (const wire of entry.outs) if (isShown(wire, options)) found.add(wire.to);
  return found;
}

export function isShown(wire: Wire, options: ViewOptions): boolean {
  return options.controlEdges || wire.input !== CONTROL;
}

/** The nodes near a focus, in the order of their ids, and the constants that they read. */
export function neighbourhood(union: Union, focus: Focus, options: ViewOptions): Entry[] {
  let ring = focus.ids.flatMap((id) => union.byId.get(id) ?? []);
  const found = new Set(ring);
  for (let distance = 0; distance < focus.radius; distance++) {
    const next: Entry[] = [];
    for (const entry of ring) {
      const around = neighbours(entry, options);
      // One hub among a step's nodes would bring in the whole graph; one asked for alone may.
      if (around.size > HUB && (distance > 0 || focus.ids.length > 1)) continue;
      for (const other of around) {
        if (!found.has(other) && !other.node.constant) next.push(other);
        found.add(other);
      }
    }
    ring = next;
  }
  for (const entry of [...found]) {
    for (const wire of entry.ins) if (wire.from.node.constant) found.add(wire.from);
  }
  return [...found].sort((a, b) => a.id - b.id);
}

/** Wires joined end to end through hidden nodes, from a consumer back to a producer. */
export interface Chain {
  readonly wire: Wire;
  /** The part nearer to the consumer. */
  readonly rest: Chain | undefined;
  /** Which elements of the tuples on the way the consumer gets, such as `/1/0`. */
  readonly element: string;
}

/** Where the tensors on a wire come from, once tuples, Depend, Load and the like are hidden. */
export function throughPlumbing(wire: Wire, ops: OpTable): Chain[] {
  const found: Chain[] = [];
  const seen = new Set<string>();
  const pending = [
    { chain: { wire, rest: undefined, element: "" } as Chain, picks: [] as number[] },
  ];
  for (const { chain, picks } of pending) {
    const { from } = chain.wire;
    if (from.family !== "plumbing") {
      found.push(chain);
      continue;
    }
    const { name } = definitionOf(from.node, ops);
    const visit = `${from.id}:${picks.at(-1)}`;
    if (name === "UpdateState" || seen.has(visit)) continue;
    seen.add(visit);
    const packs = name === "MakeTuple";
    const wanted = packs ? picks.at(-1) : 0;
    const index = name === "TupleGetItem" ? pickedIndex(from) : [];
    for (const earlier of from.ins) {
      if (earlier.input === CONTROL || earlier.input !== (wanted ?? earlier.input)) continue;
      const element = wanted === undefined ? `${chain.element}/${earlier.input}` : chain.element;
      pending.push({
        chain: { wire: earlier, rest: chain, element },
        picks: packs ? picks.slice(0, -1) : [...picks, ...index],
      });
    }
  }
  return found;
}

function pickedIndex(getItem: Entry): number[] {
  const second = getItem.ins.find((wire) => wire.input === 1);
  const index = getItem.node.attrs?.index ?? second?.from.node.constant?.value;
  return typeof index === "number" && index >= 0 ? [index] : [];
}
