/** What differs between two states, as a list of changes that each fit on a screen. */

import { findCounterparts } from "./counterparts";
import { type Entry, unionOf } from "./union";
import type { DiagramSource, Frame } from "./view";

/** The ids of some nodes that lie together: those added and removed first, then those changed. */
export type Change = readonly number[];

/** A change with this many nodes, constants aside, takes in no further spot. */
const MOST_NODES = 4;
/** A consumer that runs more nodes than this after its producer may be drawn far from it. */
const NEAR = 12;
/** A step that touches no more nodes than this is one change. */
const SMALL_STEP = 24;

/** In the order in which the model runs. */
export function changesOf(source: DiagramSource, frame: Frame, isOneStep: boolean): Change[] {
  const ids = [...frame.added, ...frame.removed, ...frame.changed];
  if (ids.length === 0) return [];
  if (isOneStep && ids.length <= SMALL_STEP) return [ids];
  const { byId } = unionOf(source);
  const entries = ids.flatMap((id) => byId.get(id) ?? []).sort((a, b) => a.rank - b.rank);
  const anchors = anchorsOf(entries);
  const anchorOf = (entry: Entry) => anchors.get(entry) ?? entry;
  entries.sort((a, b) => anchorOf(a).rank - anchorOf(b).rank);

  const groups: Entry[][] = [];
  let [spots, size] = [new Set<Entry>(), 0];
  for (const entry of entries) {
    const anchor = anchorOf(entry);
    const follows =
      size < MOST_NODES &&
      anchor.ins.some(({ from }) => spots.has(from) && anchor.rank - from.rank <= NEAR);
    if (!spots.has(anchor) && !follows) {
      groups.push([]);
      [spots, size] = [new Set(), 0];
    }
    spots.add(anchor);
    if (!entry.node.constant) size++;
    groups[groups.length - 1].push(entry);
  }
  const isKept = (id: number) => Number(frame.changed.has(id));
  return groups.map((group) => group.map(({ id }) => id).sort((a, b) => isKept(a) - isKept(b)));
}

/** The node at which each is found: the one it replaces, converts or, for a weight, feeds. */
function anchorsOf(entries: readonly Entry[]): Map<Entry, Entry> {
  const counterparts = findCounterparts(entries);
  const anchors = new Map<Entry, Entry>();
  const anchor = (entry: Entry, at: Entry | undefined) => {
    if (at) anchors.set(entry, anchors.get(at) ?? at);
  };
  for (const [entry, old] of counterparts) if (!entry.isWeight) anchor(entry, old);
  for (const entry of entries) {
    const isLoose = entry.isConversion && !entry.isWeight && !anchors.has(entry);
    if (isLoose) anchor(entry, entry.ins[0]?.from);
  }
  for (const entry of entries.filter(({ isWeight }) => isWeight).reverse()) {
    let reader = entry.outs[0]?.to;
    while (reader?.isWeight && !anchors.has(reader) && reader.outs[0]?.to.rank > reader.rank) {
      reader = reader.outs[0].to;
    }
    anchor(entry, reader);
  }
  return anchors;
}
