/** Stage 6: a box with a crowd of inputs widens into free room, so that they can drop straight. */

import type { Hop } from "./columns";
import type { Placement } from "./place";
import { type Outlines, SLOT_INSET } from "./slots";
import type { Locate } from "./tracks";

const CROWD = 12;

export function stretchCrowded(
  hops: readonly Hop[],
  outlines: Outlines,
  { itemX, freeLeft, freeRight }: Placement,
  locate: Locate,
): void {
  const { slotOffset, left, right } = outlines;
  for (const [box, arrivals] of crowdedBoxes(hops, left.length)) {
    const slots = [...arrivals.keys()].sort((a, b) => slotOffset[a] - slotOffset[b]);
    // Slots stay as far apart as they were as long as their shifts never decrease to the right.
    let shift = -freeLeft[box];
    for (const slot of slots) {
      const hop = arrivals.get(slot) as Hop;
      const wanted = locate(hop.from, hop.fromSlot) - itemX[box] - slotOffset[slot];
      const ceiling = slotOffset[slot] <= 0 ? 0 : freeRight[box];
      const floor = slotOffset[slot] >= 0 ? Math.max(0, shift) : shift;
      shift = Math.min(Math.max(wanted, floor), ceiling);
      slotOffset[slot] += shift;
      left[box] = Math.min(left[box], slotOffset[slot] - SLOT_INSET);
      right[box] = Math.max(right[box], slotOffset[slot] + SLOT_INSET);
    }
  }
}

/** For each box with many top slots, a hop into each of them. */
function crowdedBoxes(hops: readonly Hop[], boxes: number): Map<number, Map<number, Hop>> {
  const arriving = new Int32Array(boxes);
  for (const hop of hops) if (hop.toSlot >= 0) arriving[hop.to]++;
  const crowded = new Map<number, Map<number, Hop>>();
  for (const hop of hops) {
    if (hop.toSlot < 0 || arriving[hop.to] <= CROWD) continue;
    crowded.set(hop.to, (crowded.get(hop.to) ?? new Map()).set(hop.toSlot, hop));
  }
  for (const [box, arrivals] of crowded) if (arrivals.size <= CROWD) crowded.delete(box);
  return crowded;
}
