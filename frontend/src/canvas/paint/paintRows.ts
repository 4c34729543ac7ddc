/** The rows of a card: folded weights, which unfold when a step touches them, and subgraphs. */

import {
  PADDING,
  ROW_HEIGHT,
  type Row,
  rowIndent,
  subgraphsOf,
  UNFOLD_ROOM,
} from "../../graph/bodies";
import type { Box } from "../../graph/diagram";
import type { Node } from "../../graph/model";
import { CODE, fitText, NAME } from "../../graph/text";
import type { Wire } from "../../graph/union";
import { weightLine } from "../../graph/wording";
import { overlaps, type Rect } from "../drawing/geometry";
import type { Painter } from "../painters/painter";
import { paintBadge, paintLine } from "./glyphs";
import { type Mark, mix } from "./palette";
import type { Pane, Target } from "./pane";

const UNFOLDED_GAP = 10;

/** `area` starts at the first row. */
export function paintRows(painter: Painter, pane: Pane, box: Box, area: Rect): void {
  const { rows } = pane.picture.drawing.plan.bodies[box.index];
  const lineAt = (index: number) => ({
    ...area,
    y: area.y + index * ROW_HEIGHT,
    height: ROW_HEIGHT,
  });
  const indent = rowIndent(rows);
  rows.forEach((row, index) => {
    const rect = lineAt(index);
    if (!overlaps({ ...rect, x: pane.view.x }, pane.view)) return;
    paintWeight(painter, pane, box, row, rect, indent);
    paintUnfolded(painter, pane, box, row, rect);
  });
  subgraphsOf(box).forEach((name, index) => {
    paintSubgraph(painter, pane, box, name, index, lineAt(rows.length + index));
  });
}

function paintWeight(painter: Painter, pane: Pane, box: Box, row: Row, rect: Rect, indent: number) {
  const { palette, frame } = pane.picture;
  const present = row.wires.filter((wire) => pane.sideOf([wire]));
  const wire = present.find((each) => pane.sideOf([each]) === "after") ?? present[0];
  const side = wire && pane.sideOf([wire]);
  if (!side) return;
  const weight = frame[side](wire.from.id);
  const expected = frame[side](wire.to.id)?.inputs?.[wire.input]?.port;
  if (!weight || !expected) return;

  const targetOf = ({ to, input }: Wire): Target => ({ kind: "edge", id: to.id, input, side });
  const targets = present.flatMap((each) => [
    targetOf(each),
    { kind: "node", id: each.from.id } as const,
  ]);
  paintEmphasis(painter, pane, targets, rect);
  const [x, y] = [rect.x + PADDING, rect.y + rect.height / 2];
  painter.text(row.label, x, y, CODE, mix(palette.faint, palette.muted, 0.6));
  paintLine(painter, palette, weightLine(wire.from, weight, expected), x + indent, y);
  pane.hits.push({ target: targetOf(wire), box, shape: rect });
}

function paintEmphasis(painter: Painter, pane: Pane, targets: Target[], rect: Rect): void {
  const { palette } = pane.picture;
  const emphases = targets.map((target) => pane.emphasis(target));
  if (!emphases.some(Boolean)) return;
  const fill = mix(palette.card, palette.accent, emphases.includes("selected") ? 0.24 : 0.1);
  painter.box({ ...rect, x: rect.x + 3, width: rect.width - 6 }, 3, fill);
}

/** The weight that the step touches, as a node of its own beside its row. */
function paintUnfolded(painter: Painter, pane: Pane, box: Box, row: Row, rect: Rect): void {
  const { palette, drawing } = pane.picture;
  if (drawing.plan.bodies[box.index].margin === 0) return;
  let touched: [Node, Mark] | undefined;
  for (const { from } of row.wires) {
    const [node, mark] = [pane.node(from.id), pane.markOf(from.id)];
    if (node && mark) touched = [node, mark];
  }
  if (!touched) return;
  const [node, mark] = touched;
  const [x, y] = [rect.x - UNFOLD_ROOM, rect.y + rect.height / 2];
  const chip = { x, y: y - 7, width: UNFOLD_ROOM - UNFOLDED_GAP, height: 14 };
  const stroke = { color: palette[mark], width: 1.2 };
  painter.lines([[x + chip.width, y, rect.x - 4, y]], stroke);
  painter.polygon([rect.x - 6, y - 3.5, rect.x, y, rect.x - 6, y + 3.5], stroke.color);
  painter.box(chip, 4, mix(palette.card, stroke.color, palette.tint / 2), stroke);
  paintBadge(painter, palette, mark, [x + 8, y], 5);
  painter.text(fitText(node.name, NAME, chip.width - 20), x + 16, y, NAME, palette.text);
  pane.hits.push({ target: { kind: "node", id: node.id }, box, shape: chip, mark });
}

function paintSubgraph(
  painter: Painter,
  pane: Pane,
  box: Box,
  name: string,
  index: number,
  rect: Rect,
) {
  const { accent } = pane.picture.palette;
  const target: Target = { kind: "subgraph", owner: [box.entry.id, index] };
  const [x, y] = [rect.x + PADDING, rect.y + rect.height / 2];
  paintEmphasis(painter, pane, [target], rect);
  painter.polygon([x, y - 3.5, x + 6, y, x, y + 3.5], accent);
  const text = fitText(name || `subgraph ${index}`, NAME, rect.width - 2 * PADDING - 11);
  painter.text(text, x + 11, y, NAME, accent);
  pane.hits.push({ target, box, shape: rect });
}
