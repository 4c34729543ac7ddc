/**
 * An edge that a step replaces by a chain of nodes, or a chain by an edge, needs no route of its
 * own: it can run along the chain's lane, because the two are never drawn together. This keeps a
 * main chain straight both before and after a conversion is inserted into it.
 */

import type { Diagram, Link } from "./diagram";
import type { Places } from "./places";
import { CONTROL, coexist } from "./union";

/** How many links the search for one lane may look at. */
const EFFORT = 96;

/** For each link that can borrow a lane, the links that it follows, from the top. */
export function findLanes({ links }: Diagram, places: Places): Map<Link, Link[]> {
  const arriving = places.slotPlace.map((): Link[] => []);
  for (const link of links) arriving[places.ofSlot[link.to.index]].push(link);
  const lanes = new Map<Link, Link[]>();
  const borrowers = new Map<Link, Link[]>();
  for (const link of links) {
    const lastLinks = arriving[places.ofSlot[link.to.index]];
    if (lastLinks.length < 2 || link.wires[0].input === CONTROL || borrowers.has(link)) continue;
    // Two tensors in one lane would read as one.
    const isRival = (other: Link) =>
      other.from !== link.from && coexist(lifetimeOf(other), lifetimeOf(link));
    const canLend = (lender: Link) =>
      lender !== link && !lanes.has(lender) && !borrowers.get(lender)?.some(isRival);
    const lane = longestLane(link, lastLinks, places, canLend);
    if (!lane) continue;
    lanes.set(link, lane);
    for (const lender of lane) {
      const known = borrowers.get(lender) ?? [];
      if (known.length < EFFORT) borrowers.set(lender, [...known, link]);
    }
  }
  return lanes;
}

function lifetimeOf({ wires }: Link) {
  return wires[wires.length - 1];
}

function longestLane(
  link: Link,
  lastLinks: Link[],
  { ofSlot, ofBox, occupants }: Places,
  canLend: (link: Link) => boolean,
): Link[] | undefined {
  const lifetime = lifetimeOf(link);
  const lanes = lastLinks.slice(0, EFFORT).map((last) => [last]);
  let longest: Link[] | undefined;
  for (const lane of lanes) {
    const [head] = lane;
    if (!canLend(head)) continue;
    const sharers = occupants[ofBox[head.from.box.index]];
    if (ofSlot[head.from.index] === ofSlot[link.from.index]) {
      if (lane.length > 1) longest = lane;
    } else if (sharers.every((box) => box.kind === "node" && !coexist(box.entry, lifetime))) {
      for (const slot of sharers.flatMap((box) => box.inputs.slice(0, EFFORT))) {
        for (const earlier of slot.links) {
          const mayLead = !earlier.from.box.entry.isWeight || link.from.box.entry.isWeight;
          if (mayLead && lanes.length < EFFORT && !lane.includes(earlier))
            lanes.push([earlier, ...lane]);
        }
      }
    }
  }
  return longest;
}
