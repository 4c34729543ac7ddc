/**
 * Which node a new node replaces. It goes by names and by edges, not by the steps' records, so
 * that it works alike for one step and for two graphs that are thousands of steps apart.
 */

import { type Entry, FOREVER, isData } from "./union";

/** How many nodes one search may visit. */
const EFFORT = 48;

/** For each added node that has one, the removed node. No removed node is given twice. */
export function findCounterparts(entries: readonly Entry[]): Map<Entry, Entry> {
  const added = entries.filter((entry) => entry.born > 0);
  const matcher = new Matcher(entries.filter((entry) => entry.died < FOREVER));
  if (matcher.vacant.size === 0) return matcher.counterparts;
  added.sort((a, b) => a.born - b.born || a.rank - b.rank);
  for (const entry of added) matcher.matchByName(entry);
  // A conversion or a weight is known by the ops around it, so those come first.
  const isOp = (entry: Entry) => !entry.isConversion && !entry.isWeight;
  for (const entry of added) if (isOp(entry)) matcher.matchByEdges(entry);
  for (const entry of added) if (!isOp(entry)) matcher.matchByEdges(entry);
  return matcher.counterparts;
}

function namesOf({ node }: Entry): string[] {
  return [node.name, ...(node.original_names ?? [])];
}

function likeness(entry: Entry, old: Entry): number {
  const same = (a: unknown, b: unknown) => Number(a === b);
  return (
    4 * same(entry.node.name, old.node.name) +
    2 * same(entry.node.op, old.node.op) +
    same(entry.family, old.family)
  );
}

const producersOf = (entry: Entry) => entry.ins.slice(0, EFFORT).map((wire) => wire.from);
const consumersOf = (entry: Entry) => entry.outs.slice(0, EFFORT).map((wire) => wire.to);

/** A breadth-first search of bounded effort. */
function search(start: Entry[], next: (entry: Entry) => Entry[]): Set<Entry> {
  const found = new Set(start);
  for (const entry of found) {
    if (found.size >= EFFORT) break;
    for (const other of next(entry)) found.add(other);
  }
  return found;
}

class Matcher {
  readonly counterparts = new Map<Entry, Entry>();
  /** The removed nodes that nothing replaces yet. */
  readonly vacant: Set<Entry>;
  private readonly byName = new Map<string, Entry[]>();
  /** The nodes that follow each other in one place. */
  private readonly successions = new Map<Entry, Entry[]>();

  constructor(removed: Entry[]) {
    this.vacant = new Set(removed);
    for (const entry of removed) {
      for (const name of namesOf(entry)) {
        const named = this.byName.get(name) ?? [];
        if (named.length < EFFORT) this.byName.set(name, [...named, entry]);
      }
    }
  }

  matchByName(entry: Entry): void {
    const named = namesOf(entry).flatMap((name) => this.byName.get(name) ?? []);
    const isOlderOfItsKind = (old: Entry) =>
      old.born < entry.born && old.isConversion === entry.isConversion;
    this.takeBest(entry, named.filter(isOlderOfItsKind));
  }

  /** Among the removed nodes that lay between its producers and its consumers. */
  matchByEdges(entry: Entry): void {
    if (this.counterparts.has(entry)) return;
    const isGone = (old: Entry) => old.died <= entry.born && this.vacant.has(old);
    const isLoose = (other: Entry) =>
      other === entry || (other.born === entry.born && !this.successions.has(other));
    const through = (start: Entry[], next: typeof producersOf, test: typeof isGone) => [
      ...search(start.filter(test), (each) => next(each).filter(test)),
    ];
    const producers = through([entry], producersOf, isLoose).flatMap(producersOf);
    const afterProducers = this.inPlaceOf(producers).flatMap(consumersOf);
    const below = through(afterProducers, consumersOf, isGone);
    const uses = through([entry], consumersOf, isLoose).flatMap((each) =>
      each.outs.slice(0, EFFORT).filter(isData),
    );
    const beforeConsumers = uses.flatMap(({ to, input }) =>
      this.inPlaceOf([to]).flatMap(({ ins }) => ins.filter((wire) => wire.input === input)),
    );
    const above = through(
      beforeConsumers.map((wire) => wire.from),
      producersOf,
      isGone,
    );
    this.takeBest(
      entry,
      below.filter((old) => above.includes(old)),
    );
    const oneSided = entry.isWeight ? above : entry.isConversion ? [] : [...below, ...above];
    this.takeBest(
      entry,
      oneSided.filter((old) => likeness(entry, old) > 0),
    );
  }

  private inPlaceOf(entries: Entry[]): Entry[] {
    return entries.flatMap((entry) => this.successions.get(entry) ?? entry);
  }

  private takeBest(entry: Entry, candidates: Entry[]): void {
    if (this.counterparts.has(entry)) return;
    const fits = (old: Entry) =>
      this.vacant.has(old) &&
      old.isWeight === entry.isWeight &&
      !old.node.constant === !entry.node.constant;
    const old = candidates
      .filter(fits)
      .sort((a, b) => likeness(entry, b) - likeness(entry, a) || a.rank - b.rank)
      .find((each) => !this.leadsTo(each, entry) && !this.leadsTo(entry, each));
    if (!old) return;
    this.vacant.delete(old);
    this.counterparts.set(entry, old);
    const succession = this.inPlaceOf([old, entry]);
    for (const each of succession) this.successions.set(each, succession);
  }

  /** Two nodes with a path between them cannot have one place: the path would be a loop. */
  private leadsTo(from: Entry, to: Entry): boolean {
    const next = (entry: Entry) => this.inPlaceOf(consumersOf(entry));
    return search(this.inPlaceOf([from]), next).has(to);
  }
}
