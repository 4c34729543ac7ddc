/** From a diagram source to the layout's input. */

import type { LayoutInput } from "../layout/types";
import { type Body, bodyOf } from "./bodies";
import { saysMore } from "./conversions";
import { buildDiagram, type Diagram, type Link } from "./diagram";
import { findLanes } from "./lanes";
import type { Port } from "./model";
import { findPlaces, type Places } from "./places";
import { BLANK, isBlank, isTensor, physical } from "./ports";
import { CONTROL } from "./union";
import type { DiagramSource, ViewOptions } from "./view";
import { kindLine, lineWidth, shapeLine, WARNING } from "./wording";

export interface Plan extends Diagram {
  readonly bodies: readonly Body[];
  readonly lanes: ReadonlyMap<Link, readonly Link[]>;
  readonly places: Places;
  /** For each link that has no lane, the number of its route in the layout. */
  readonly routeOf: Int32Array;
  /** Every format that an edge or a weight has at some step. */
  readonly formats: ReadonlySet<string>;
  readonly input: LayoutInput;
}

/** An overlay draws two states at once, so there nothing may share a place or borrow a lane. */
export function planDiagram(source: DiagramSource, options: ViewOptions, overlay: boolean): Plan {
  const diagram = buildDiagram(source, options);
  const bodies = diagram.boxes.map(bodyOf);
  const places = findPlaces(diagram, overlay);
  const { ofBox, ofSlot, occupants, slotPlace } = places;
  const lanes = overlay ? new Map<Link, Link[]>() : findLanes(diagram, places);
  const { routed, routeOf } = routesOf(diagram, places, lanes);
  const { formats, slotLabel, slotFarLabel } = measureLabels(diagram);
  const largest = (size: (body: Body) => number) =>
    largestBy(ofBox, occupants.length, bodies.map(size));
  const input: LayoutInput = {
    width: largest((body) => body.width),
    height: largest((body) => body.height),
    margin: largest((body) => body.margin),
    constant: new Uint8Array(occupants.map(([box]) => (box.entry.isWeight ? 1 : 0))),
    levelWith: places.levelWith,
    groups: diagram.openBlocks.map(({ boxes }) =>
      Int32Array.from(boxes, (box) => ofBox[box.index]),
    ),
    slotBox: new Int32Array(slotPlace),
    slotLabel: largestBy(ofSlot, slotPlace.length, slotLabel),
    slotFarLabel: largestBy(ofSlot, slotPlace.length, slotFarLabel),
    linkFrom: new Int32Array(routed.map((link) => ofSlot[link.from.index])),
    linkTo: new Int32Array(routed.map((link) => ofSlot[link.to.index])),
    linkWeak: new Uint8Array(routed.map((link) => (onlyOrders(link) ? 1 : 0))),
  };
  return { ...diagram, bodies, lanes, places, routeOf, formats, input };
}

function largestBy(keys: Int32Array, count: number, values: ArrayLike<number>): Float32Array {
  const largest = new Float32Array(count);
  keys.forEach((key, at) => {
    largest[key] = Math.max(largest[key], values[at]);
  });
  return largest;
}

/** Links between the same two spots have one route. */
function routesOf({ links }: Diagram, { ofSlot }: Places, lanes: ReadonlyMap<Link, unknown>) {
  const routed: Link[] = [];
  const routeOf = new Int32Array(links.length);
  const byEnds = new Map<number, number>();
  for (const link of links) {
    if (lanes.has(link)) continue;
    const ends = ofSlot[link.from.index] * ofSlot.length + ofSlot[link.to.index];
    routeOf[link.index] = byEnds.get(ends) ?? routed.push(link) - 1;
    byEnds.set(ends, routeOf[link.index]);
  }
  return { routed, routeOf };
}

function onlyOrders({ wires: [wire] }: Link): boolean {
  return wire.input === CONTROL || wire.from.node.outputs?.[wire.output]?.dtype === "monad";
}

/** A producer's end is always labelled; a consumer's where it may disagree, or is far away. */
function measureLabels({ slots, links, boxes }: Diagram) {
  const slotLabel = new Float32Array(slots.length);
  const slotFarLabel = new Float32Array(slots.length);
  const formats = new Set<string>();
  const note = (port: Port | undefined) => {
    if (port && isTensor(port) && !isBlank(port)) formats.add(physical(port).format);
  };
  const measure = (port: Port, lead: number) => {
    note(port);
    return Math.ceil(Math.max(lead + lineWidth(kindLine(port)), lineWidth(shapeLine(port))));
  };
  const markWidth = lineWidth([WARNING]);

  for (const link of links) {
    const { from: producer, output } = link.wires[0];
    if (output === CONTROL) continue;
    const [from, to] = [link.from.index, link.to.index];
    let seen: Port | undefined;
    for (const version of producer.versions) {
      const port = version.outputs?.[output] ?? BLANK;
      if (port === seen) continue;
      seen = port;
      if (link === link.from.links[0])
        slotLabel[from] = Math.max(slotLabel[from], measure(port, 0));
      for (const expected of link.wires[link.wires.length - 1].ports) {
        if (!saysMore(port, expected)) continue;
        slotLabel[to] = Math.max(slotLabel[to], measure(expected, markWidth));
      }
    }
    if (!onlyOrders(link)) slotFarLabel[to] = Math.max(slotFarLabel[to], slotLabel[from]);
  }
  for (const box of boxes) {
    for (const wire of box.folded) {
      for (const weight of wire.from.versions) note(weight.outputs?.[0]);
      wire.ports.forEach(note);
    }
  }
  return { formats, slotLabel, slotFarLabel };
}
