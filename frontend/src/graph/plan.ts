/** From a diagram source to the layout's input. */

import type { LayoutInput } from "../layout/types";
import { type Body, bodyOf } from "./bodies";
import { saysMore } from "./conversions";
import { buildDiagram, type Diagram, type Link } from "./diagram";
import { findLanes } from "./lanes";
import type { Port } from "./model";
import { BLANK, isBlank, isTensor, physical } from "./ports";
import { CONTROL } from "./union";
import type { DiagramSource, ViewOptions } from "./view";
import { kindLine, lineWidth, shapeLine, WARNING } from "./wording";

export interface Plan extends Diagram {
  readonly bodies: readonly Body[];
  readonly lanes: ReadonlyMap<Link, readonly Link[]>;
  /** The links that the layout routes, in its order. */
  readonly routed: readonly Link[];
  /** Every format that an edge or a weight has at some step. */
  readonly formats: ReadonlySet<string>;
  readonly input: LayoutInput;
}

/** An overlay draws two states at once, so there no link may borrow another's lane. */
export function planDiagram(source: DiagramSource, options: ViewOptions, overlay: boolean): Plan {
  const diagram = buildDiagram(source, options);
  const bodies = diagram.boxes.map(bodyOf);
  const lanes = overlay ? new Map<Link, Link[]>() : findLanes(diagram);
  const routed = diagram.links.filter((link) => !lanes.has(link));
  const { formats, slotLabel, slotFarLabel } = measureLabels(diagram);
  const input: LayoutInput = {
    width: new Float32Array(bodies.map((body) => body.width)),
    height: new Float32Array(bodies.map((body) => body.height)),
    margin: new Float32Array(bodies.map((body) => body.margin)),
    constant: new Uint8Array(diagram.boxes.map((box) => (box.entry.node.constant ? 1 : 0))),
    slotBox: new Int32Array(diagram.slots.map((slot) => slot.box.index)),
    slotLabel,
    slotFarLabel,
    linkFrom: new Int32Array(routed.map((link) => link.from.index)),
    linkTo: new Int32Array(routed.map((link) => link.to.index)),
    linkWeak: new Uint8Array(routed.map((link) => (onlyOrders(link) ? 1 : 0))),
  };
  return { ...diagram, bodies, lanes, routed, formats, input };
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
