/** Nodes: cards, tags, pills and stubs. */

import { type Body, PADDING, TEXT_GAP, tagDetail, titleOf } from "../../graph/bodies";
import type { Box } from "../../graph/diagram";
import type { Node } from "../../graph/model";
import { BOLD_CODE, fitText, NAME, SMALL_TITLE, TITLE, textWidth } from "../../graph/text";
import { conversionLine, lineWidth } from "../../graph/wording";
import { centreOf, clamp, type Rect } from "../drawing/geometry";
import type { Painter } from "../painters/painter";
import { paintBadge, paintLine } from "./glyphs";
import { paintBlock } from "./paintBlocks";
import { paintRows } from "./paintRows";
import { badgeRadius, type Look, paintShell, paintVacancy } from "./paintShell";
import { familyHue } from "./palette";
import { LEAST_TEXT_PIXELS, type Pane } from "./pane";

export function paintBoxes(painter: Painter, pane: Pane, grain: number): void {
  const { drawing } = pane.picture;
  // From far away one node stands for its neighbours, but every block has its cost to show.
  const blocks = grain > 0 ? drawing.blocksIn(pane.view) : [];
  for (const box of new Set([...drawing.boxesIn(pane.view, grain), ...blocks])) {
    const [block, node] = [box.block, pane.node(box.entry.id)];
    if (block) painter.named(block.path, () => paintBlock(painter, pane, box, block));
    else if (node) painter.named(node.name, () => paintNode(painter, pane, box, node));
    else if (pane.detail !== "shapes") paintVacancy(painter, pane, box);
  }
}

function paintNode(painter: Painter, pane: Pane, box: Box, node: Node): void {
  const { id, family } = box.entry;
  const { drawing, palette, heat } = pane.picture;
  const [rect, body] = [drawing.rectOf(box), drawing.plan.bodies[box.index]];
  const look: Look = {
    target: { kind: "node", id },
    hue: familyHue(box.kind === "outside" ? "plumbing" : family),
    mark: pane.markOf(id),
    heat: heat?.values.get(id),
  };
  const header = paintShell(painter, pane, box, look);
  if (pane.detail === "titles") paintLargeTitle(painter, pane, header, titleOf(box, node));
  if (pane.detail === "full") {
    if (body.form === "card") paintCardTitle(painter, pane, header, node.op, node.name);
    else paintOneLine(painter, pane, header, box, node, body);
    paintRows(painter, pane, box, { ...rect, y: rect.y + header.height + 2 });
    if (box.beyond > 0) paintCount(painter, pane, header, `+${Math.min(box.beyond, 99)}`);
  }
  if (look.mark)
    paintBadge(painter, palette, look.mark, [rect.x + 1, rect.y + 1], badgeRadius(pane));
}

/** The middle of a header, or as near to it as is in view: a node may be wider than the screen. */
function textCentre(pane: Pane, header: Rect): [number, number] {
  const [x, y] = centreOf(header);
  const slack = Math.max(0, header.width / 2 - 300);
  return [clamp(centreOf(pane.view)[0], x - slack, x + slack), y];
}

function paintCardTitle(painter: Painter, pane: Pane, header: Rect, title: string, name: string) {
  const { palette, heat } = pane.picture;
  const [x, y] = textCentre(pane, header);
  const room = Math.min(header.width - 2 * PADDING, 580);
  painter.text(fitText(title, TITLE, room), x, y - 6.5, TITLE, palette.text, true);
  painter.text(
    fitText(name, NAME, room),
    x,
    y + 8,
    NAME,
    heat ? palette.text : palette.muted,
    true,
  );
}

function paintOneLine(
  painter: Painter,
  pane: Pane,
  header: Rect,
  box: Box,
  node: Node,
  body: Body,
) {
  const { palette } = pane.picture;
  const [x, y] = textCentre(pane, header);
  const room = body.width - 2 * PADDING;
  const line = body.form === "pill" ? conversionLine(node) : [];
  const title = fitText(titleOf(box, node), SMALL_TITLE, room - lineWidth(line));
  const indent = textWidth(title, SMALL_TITLE) + TEXT_GAP;
  const detail = tagDetail(box, node) && fitText(tagDetail(box, node), NAME, room - indent);
  const rest = lineWidth(line) + textWidth(detail, NAME);
  const left = x - (indent + (rest || -TEXT_GAP)) / 2;
  painter.text(title, left, y, SMALL_TITLE, body.form === "pill" ? palette.text : palette.muted);
  paintLine(painter, palette, line, left + indent, y);
  if (detail) painter.text(detail, left + indent, y, NAME, palette.muted);
}

/** From afar only the title is drawn, as large as it fits. */
function paintLargeTitle(painter: Painter, pane: Pane, header: Rect, title: string): void {
  const room = Math.min(header.width - PADDING, 580);
  const fitting = (TITLE.size * room) / textWidth(title, TITLE);
  const least = LEAST_TEXT_PIXELS * pane.pixel;
  const size = Math.floor(
    Math.min(10 * pane.pixel, 0.8 * header.height, Math.max(fitting, least + 1)),
  );
  if (size < least) return;
  const font = { ...TITLE, size };
  const [x, y] = textCentre(pane, header);
  painter.text(fitText(title, font, room + 6), x, y, font, pane.picture.palette.text, true);
}

function paintCount(painter: Painter, pane: Pane, header: Rect, text: string): void {
  const { palette } = pane.picture;
  const [x, y] = [header.x + header.width + 1, header.y + header.height / 2];
  painter.box({ x: x - 11, y: y - 7, width: 22, height: 14 }, 7, palette.muted);
  painter.text(text, x, y, BOLD_CODE, palette.background, true);
}
