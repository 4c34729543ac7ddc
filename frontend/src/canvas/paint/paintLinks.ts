/** Edges: their lines and arrowheads. */

import { saysMore } from "../../graph/conversions";
import type { Link, Slot } from "../../graph/diagram";
import { isBlank, isTensor, physical } from "../../graph/ports";
import { CODE } from "../../graph/text";
import { CONTROL } from "../../graph/union";
import { LABEL_HEIGHT } from "../../layout/types";
import type { Drawing } from "../drawing/drawing";
import type { Points } from "../drawing/geometry";
import type { Painter, Stroke } from "../painters/painter";
import { ARROW_LENGTH, type Edge, edgeOf, linksInto, targetOf, visibleEdges } from "./edges";
import { paintLabel } from "./paintLabels";
import { formatColor, formatLineWidth, mix } from "./palette";
import type { Pane } from "./pane";

const INPUT_NUMBER = { ...CODE, size: 8 };
/** An edge that is longer than this repeats its label where it arrives. */
const FAR = 300;

export function paintLinks(painter: Painter, pane: Pane, grain: number): void {
  const bundles = pane.picture.drawing.bundlesIn(pane.view, grain);
  const edges = bundles.flatMap((links) => visibleEdges(pane, links));
  paintHalos(painter, pane, edges);
  paintStrokes(
    painter,
    pane,
    edges.map((edge) => [edge.points, strokeOf(pane, edge)]),
  );
  if (pane.detail === "shapes") return;

  const labelled = new Set<Slot>();
  // In an overlay, the edge that is there afterwards gets the label of a slot that two share.
  for (const edge of edges.toSorted((a, b) => +(a.side === "before") - +(b.side === "before"))) {
    const { link, points } = edge;
    if (edge.expected) pane.hits.push({ target: targetOf(edge), box: link.to.box, shape: points });
    if (!labelled.has(link.to)) paintArrival(painter, pane, edge);
    if (!labelled.has(link.from)) paintLabel(painter, pane, edge, link.from, "given");
    labelled.add(link.from).add(link.to);
  }
}

function strokeOf(pane: Pane, edge: Edge, port = edge.given): Stroke {
  const { palette } = pane.picture;
  const least = pane.detail === "shapes" ? 0.8 * pane.pixel : pane.pixel;
  if (pane.side === "both" && edge.side === "before") {
    return { color: palette.removed, width: Math.max(least, 1.3), dash: 4 * Math.max(1, least) };
  }
  if (!port || !isTensor(port) || isBlank(port)) {
    const orders = !port || port.dtype === "monad";
    const dash = orders && pane.detail !== "shapes" ? 3 * Math.max(1, least) : 0;
    const color = orders ? palette.faint : mix(palette.faint, palette.muted, 0.45);
    return { color, width: Math.max(least, 1.1), dash };
  }
  const { format } = physical(port);
  return {
    color: formatColor(format, palette.theme),
    width: Math.max(least, formatLineWidth(format)),
  };
}

function paintStrokes(painter: Painter, pane: Pane, lines: [Points, Stroke][]): void {
  const batches = new Map<string, [Points[], Stroke]>();
  for (const [points, stroke] of lines) {
    const key = `${stroke.color}${stroke.width} ${stroke.dash}`;
    const batch = batches.get(key) ?? [[], stroke];
    batches.set(key, batch);
    batch[0].push(points);
  }
  const { faint } = pane.picture.palette;
  const faintFirst = [...batches.values()].sort(
    (a, b) => +(b[1].color === faint) - +(a[1].color === faint),
  );
  for (const [paths, stroke] of faintFirst) painter.lines(paths, stroke);
}

/** A soft band under the edges that the step touches, and under those that are pointed out. */
function paintHalos(painter: Painter, pane: Pane, edges: Edge[]): void {
  const { palette, drawing, selection, hovered } = pane.picture;
  const halos: [Points, Stroke][] = [];
  const add = ({ points }: Edge, color: string, share: number) => {
    const width = Math.max(7, 3 * pane.pixel);
    halos.push([points, { color: mix(palette.background, color, share), width }]);
  };
  for (const edge of edges) {
    const { wires } = edge.link;
    const mark = pane.wireMark(wires, edge.side);
    const ends = [wires[0].from.id, wires[wires.length - 1].to.id];
    if (mark) add(edge, palette[mark], 0.24);
    else if (selection?.kind === "node" && ends.includes(selection.id))
      add(edge, palette.accent, 0.16);
  }
  for (const target of [hovered, selection]) {
    for (const link of target?.kind === "edge" ? linksInto(drawing, target) : []) {
      const edge = edgeOf(pane, link);
      if (edge) add(edge, palette.accent, target === selection ? 0.42 : 0.22);
    }
  }
  paintStrokes(painter, pane, halos);
}

/** Where the ends disagree, the last stretch and a label show what the consumer expects. */
function paintArrival(painter: Painter, pane: Pane, edge: Edge): void {
  const { drawing, palette } = pane.picture;
  const { link, given, expected } = edge;
  const [x, y] = [drawing.layout.slotX[link.to.index], drawing.arrival(link)];
  const disagree = given && expected && saysMore(given, expected);
  const stroke = strokeOf(pane, edge, disagree ? expected : given);
  if (disagree) {
    const stretch = [x, y - LABEL_HEIGHT + 2, x, y - ARROW_LENGTH + 1];
    painter.lines([stretch], { color: palette.background, width: 2.6 });
    painter.lines([stretch.with(1, stretch[1] + 3)], stroke);
    paintLabel(painter, pane, edge, link.to, "expected");
  } else if (given && Math.abs(y - drawing.layout.y[link.from.box.index]) > FAR) {
    paintLabel(painter, pane, edge, link.to, "given");
  }
  painter.polygon([x - 3.8, y - ARROW_LENGTH, x + 3.8, y - ARROW_LENGTH, x, y], stroke.color);
  if (pane.detail === "full" && showsNumber(drawing, link)) {
    const number = String(link.wires[link.wires.length - 1].input);
    painter.text(number, x - 5 - 5 * number.length, y - 7, INPUT_NUMBER, palette.muted);
  }
}

/** Slots are ordered to save crossings, so a node with several says which input each is. */
function showsNumber({ plan }: Drawing, link: Link): boolean {
  const { box } = link.to;
  const { to, input } = link.wires[link.wires.length - 1];
  const ownInput = box.kind === "node" && box.entry === to && input !== CONTROL && input < 1000;
  const several = box.inputs.length > 1 && (to.node.inputs?.length ?? 0) > 1;
  return ownInput && several && plan.bodies[box.index].form !== "pill";
}
