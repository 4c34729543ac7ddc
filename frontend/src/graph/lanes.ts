/**
 * An edge that a step replaces by a chain of nodes, or a chain by an edge, needs no route of its
 * own: it can run along the chain's lane, because the two are never drawn together. This keeps a
 * main chain straight both before and after a conversion is inserted into it.
 */

import type { Diagram, Link } from "./diagram";
import { CONTROL, coexist } from "./union";

/** How many links the search for one lane may look at. */
const EFFORT = 64;

/** For each link that can borrow a lane, the links that it follows, from the top. */
export function findLanes(diagram: Diagram): Map<Link, Link[]> {
  const lanes = new Map<Link, Link[]>();
  const lenders = new Set<Link>();
  for (const link of diagram.links) {
    if (link.to.links.length < 2 || link.wires[0].input === CONTROL || lenders.has(link)) continue;
    const lane = longestLane(link, lanes);
    if (!lane) continue;
    lanes.set(link, lane);
    for (const lender of lane) lenders.add(lender);
  }
  return lanes;
}

function longestLane(link: Link, borrowers: ReadonlyMap<Link, unknown>): Link[] | undefined {
  const lifetime = link.wires[link.wires.length - 1];
  const lanes = link.to.links.slice(0, EFFORT).map((last) => [last]);
  let longest: Link[] | undefined;
  for (const lane of lanes) {
    const [head] = lane;
    if (head === link || borrowers.has(head)) continue;
    const { box } = head.from;
    if (head.from === link.from) {
      if (lane.length > 1) longest = lane;
    } else if (box.kind === "node" && !coexist(box.entry, lifetime)) {
      for (const earlier of box.inputs[0]?.links ?? []) {
        if (lanes.length < EFFORT && !lane.includes(earlier)) lanes.push([earlier, ...lane]);
      }
    }
  }
  return longest;
}
