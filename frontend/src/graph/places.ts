/**
 * Places: what the layout positions. A node that replaces another shares its place and its ports,
 * since no pane shows both. So the two panes have the same part of the model at the same spot.
 */

import { findCounterparts } from "./counterparts";
import type { Box, Diagram, Slot } from "./diagram";
import { coexist, type Lifetime } from "./union";

export interface Places {
  readonly ofBox: Int32Array;
  readonly occupants: readonly (readonly Box[])[];
  /** For a node that cannot share the place of the one it replaces, that place; else -1. */
  readonly levelWith: Int32Array;
  /** The layout's number for each slot. */
  readonly ofSlot: Int32Array;
  /** The place of each of the layout's slots. */
  readonly slotPlace: readonly number[];
}

/** A block with more slots than this on one side shares none of them. */
const MOST_SLOTS = 64;

export function findPlaces({ boxes, slots, boxOf }: Diagram, overlay: boolean): Places {
  const nodes = boxes.filter((box) => box.kind === "node");
  const counterparts = findCounterparts(nodes.map((box) => box.entry));
  const ofBox = new Int32Array(boxes.length);
  const occupants: Box[][] = [];
  const levelWith: number[] = [];
  const birth = (box: Box) => (counterparts.has(box.entry) ? box.entry.born : 0);
  for (const box of boxes.toSorted((a, b) => birth(a) - birth(b))) {
    const replaced = boxOf.get(counterparts.get(box.entry)?.id ?? -1);
    const place = replaced ? ofBox[replaced.index] : -1;
    if (replaced && !overlay && !occupants[place].some(({ entry }) => coexist(entry, box.entry))) {
      occupants[place].push(box);
      ofBox[box.index] = place;
    } else {
      ofBox[box.index] = occupants.push([box]) - 1;
      levelWith.push(place);
    }
  }

  const twins = new Map<Slot, Slot>();
  for (const sharers of overlay ? [] : occupants) {
    if (sharers.length === 1 && sharers[0].kind !== "block") continue;
    for (const side of ["inputs", "outputs"] as const) {
      if (sharers.length > 1) pairByPort(sharers, side, twins);
      else pairByLifetime(sharers[0][side], twins);
    }
  }
  const ofSlot = new Int32Array(slots.length);
  const slotPlace: number[] = [];
  for (const slot of slots) {
    if (!twins.has(slot)) ofSlot[slot.index] = slotPlace.push(ofBox[slot.box.index]) - 1;
  }
  for (const [slot, twin] of twins) ofSlot[slot.index] = ofSlot[twin.index];
  return { ofBox, occupants, levelWith: new Int32Array(levelWith), ofSlot, slotPlace };
}

function pairByPort(sharers: Box[], side: "inputs" | "outputs", twins: Map<Slot, Slot>): void {
  const first = new Map<number, Slot>();
  for (const box of sharers) {
    const taken = new Set<number>();
    for (const slot of box[side]) {
      const { wires } = slot.links[0];
      const port = side === "inputs" ? wires[wires.length - 1].input : wires[0].output;
      const twin = first.get(port);
      if (!twin) first.set(port, slot);
      else if (!taken.has(port)) twins.set(slot, twin);
      taken.add(port);
    }
  }
}

/** A tensor that takes over from another, as when it is converted, crosses a block's side there. */
function pairByLifetime(slots: readonly Slot[], twins: Map<Slot, Slot>): void {
  const firsts: [Slot, Lifetime][] = [];
  for (const slot of slots.length > MOST_SLOTS ? [] : slots) {
    const life = lifetimeOf(slot);
    const free = firsts.filter(([, other]) => !coexist(life, other));
    const match = free.find(([, { born, died }]) => died === life.born || born === life.died);
    if (!match) firsts.push([slot, life]);
    else {
      twins.set(slot, match[0]);
      match[1] = spanning([match[1], life]);
    }
  }
}

function lifetimeOf({ links }: Slot): Lifetime {
  return spanning(links.map(({ wires }) => wires[wires.length - 1]));
}

function spanning(lives: readonly Lifetime[]): Lifetime {
  return lives.reduce((a, b) => ({
    born: Math.min(a.born, b.born),
    died: Math.max(a.died, b.died),
  }));
}
