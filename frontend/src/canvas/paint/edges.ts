/** Which links a pane shows, and what its side of the frame says of them. */

import type { Link } from "../../graph/diagram";
import type { Port } from "../../graph/model";
import { BLANK } from "../../graph/ports";
import { CONTROL } from "../../graph/union";
import type { EdgeSelection, Lookup } from "../../graph/view";
import type { Drawing } from "../drawing/drawing";
import { cornersWithin, grown, type Points } from "../drawing/geometry";
import type { Pane, Side, Target } from "./pane";

/** A link as one side of the frame has it. A control edge has no ports. */
export interface Edge {
  readonly link: Link;
  readonly side: Side;
  readonly points: Points;
  readonly given: Port | undefined;
  readonly expected: Port | undefined;
}

export const ARROW_LENGTH = 6;
/** Lines are cut off this far outside the view, where their labels cannot reach into it. */
const OVERSCAN = 40;
/** From far away, one of the branches of a tensor that end within this many pixels is drawn. */
const BRANCH_GRAIN = 4;
/** More than any view is wide, so that a row and a column make one number. */
const PLACES_ACROSS = 2 ** 20;

/** The links that end at an input of a node. */
export function linksInto(drawing: Drawing, { id, input }: EdgeSelection): Link[] {
  const slots = drawing.plan.boxOf.get(id)?.inputs ?? [];
  return slots
    .flatMap((slot) => slot.links)
    .filter(({ wires }) => wires.at(-1)?.to.id === id && wires.at(-1)?.input === input);
}

export function edgeOf(pane: Pane, link: Link): Edge | undefined {
  const side = pane.sideOf(link.wires);
  if (!side) return undefined;
  const { drawing, frame } = pane.picture;
  const points = drawing.pointsOf(link);
  points[points.length - 1] -= ARROW_LENGTH - 1;
  return {
    link,
    side,
    points: cornersWithin(points, grown(pane.view, OVERSCAN * Math.max(1, pane.pixel))),
    given: portOf(frame[side], link, "given"),
    expected: portOf(frame[side], link, "expected"),
  };
}

export function portOf(lookup: Lookup, { wires }: Link, end: "given" | "expected") {
  const { from, output, to, input } = wires[end === "given" ? 0 : wires.length - 1];
  if (input === CONTROL) return undefined;
  if (end === "expected") return lookup(to.id)?.inputs?.[input]?.port;
  const producer = lookup(from.id);
  return producer && (producer.outputs?.[output] ?? BLANK);
}

/** Of the links that only pass through the view on a shared line, one stands for all. */
export function visibleEdges(pane: Pane, links: Link[]): Edge[] {
  if (links.length === 1) return [edgeOf(pane, links[0]) ?? []].flat();
  const { drawing } = pane.picture;
  const { x, y, width, height } = grown(pane.view, 8 * OVERSCAN);
  const edges: Edge[] = [];
  const drawn = new Set<number>();
  const step = (pane.detail === "shapes" ? BRANCH_GRAIN : 1) * pane.pixel;
  let first = 0;
  for (let last = links.length - 1; first < last; ) {
    const middle = (first + last) >> 1;
    if (drawing.arrival(links[middle]) < y) first = middle + 1;
    else last = middle;
  }
  for (let at = first; at < links.length; at++) {
    const link = links[at];
    const [endX, endY] = [drawing.layout.slotX[link.to.index], drawing.arrival(link)];
    // From afar, a branch that is shorter than a pixel adds nothing to its trunk.
    const isLost = pane.detail === "shapes" && Math.abs(endX - drawing.trunkX(link)) < pane.pixel;
    if (isLost && at < links.length - 1 && endY <= y + height) continue;
    const across = endX < x ? -1 : endX > x + width ? -2 : Math.round(endX / step);
    const place = Math.round(endY / step) * PLACES_ACROSS + across;
    const edge = drawn.has(place) ? undefined : edgeOf(pane, link);
    if (!edge) continue;
    drawn.add(place);
    edges.push(edge);
    if (drawing.lastTurn(link) > y + height) break;
  }
  return edges;
}

export function targetOf({ link, side }: Edge): Target {
  const { to, input } = link.wires[link.wires.length - 1];
  return { kind: "edge", id: to.id, input, side };
}
