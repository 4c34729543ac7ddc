/** Nodes: cards, tags, pills, stubs and collapsed scopes. */

import {
  type Body,
  HEADER_HEIGHT,
  LINE_HEIGHT,
  PADDING,
  TEXT_GAP,
  tagDetail,
  titleOf,
} from "../../graph/bodies";
import type { Box, Scope } from "../../graph/diagram";
import type { Node } from "../../graph/model";
import { BOLD_CODE, fitText, NAME, plural, SMALL_TITLE, TITLE, textWidth } from "../../graph/text";
import { conversionLine, lineWidth } from "../../graph/wording";
import { centreOf, clamp, grown, type Rect } from "../drawing/geometry";
import type { Painter } from "../painters/painter";
import { paintBadge, paintLine } from "./glyphs";
import { paintRows } from "./paintRows";
import { familyHue, heatColor, type Mark, mix } from "./palette";
import { LEAST_TEXT_PIXELS, type Pane, type Target } from "./pane";
import { summarize } from "./scopeSummary";

interface Look {
  readonly target: Target;
  readonly hue: string;
  readonly mark: Mark | undefined;
  readonly heat: number | undefined;
}

const CARD_RADIUS = 6;
const BADGE_RADIUS = 7;
/** How far the sheet behind a collapsed scope shows. */
const SHEET = 4;

export function paintBoxes(painter: Painter, pane: Pane, grain: number): void {
  for (const box of pane.picture.drawing.boxesIn(pane.view, grain)) {
    const [scope, node] = [box.scope, pane.node(box.entry.id)];
    if (scope) painter.named(scope.path, () => paintScope(painter, pane, box, scope));
    else if (node) painter.named(node.name, () => paintNode(painter, pane, box, node));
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

function paintScope(painter: Painter, pane: Pane, box: Box, scope: Scope): void {
  const { nodes, conversions, mark, heat } = summarize(pane, scope);
  if (nodes === 0) return;
  const { drawing, palette } = pane.picture;
  const rect = drawing.rectOf(box);
  const hue = familyHue("io");
  const sheet = { ...rect, x: rect.x + SHEET, y: rect.y + 3, height: rect.height - 6 };
  painter.box(sheet, CARD_RADIUS, palette.card, { color: mix(palette.card, hue, 0.5), width: 1 });
  paintShell(painter, pane, box, { target: { kind: "scope", scope: scope.path }, hue, mark, heat });
  if (pane.detail === "titles") paintLargeTitle(painter, pane, rect, scope.path);
  if (pane.detail === "full") {
    const counts = `${plural(nodes, "node")} · ${plural(conversions, "conversion")}`;
    paintCardTitle(painter, pane, rect, scope.path, counts);
  }
  if (mark) paintBadge(painter, palette, mark, [rect.x + 1, rect.y + 1], badgeRadius(pane));
}

function badgeRadius(pane: Pane): number {
  return Math.max(BADGE_RADIUS, 4 * pane.pixel);
}

/** Paints a box without its words, and returns its header: from afar, all of it. */
function paintShell(painter: Painter, pane: Pane, box: Box, look: Look): Rect {
  const { drawing, palette, heat } = pane.picture;
  const [rect, { form }] = [drawing.rectOf(box), drawing.plan.bodies[box.index]];
  const titleHeight = form === "card" ? HEADER_HEIGHT : LINE_HEIGHT;
  const header = pane.detail === "full" ? { ...rect, height: titleHeight } : rect;
  const radius = form === "pill" ? LINE_HEIGHT / 2 : form === "tag" ? 4 : CARD_RADIUS;
  const hue = heat ? palette.faint : look.hue;
  const hot = heat && look.heat !== undefined && heatColor(palette, look.heat / heat.largest);
  const emphasis = pane.emphasis(look.target);
  pane.hits.push({ target: look.target, box, shape: rect, mark: look.mark });

  if (emphasis) {
    const color =
      emphasis === "selected" ? palette.accent : mix(palette.background, palette.accent, 0.45);
    const gap = Math.max(3, 2 * pane.pixel);
    painter.box(grown(rect, gap), radius + gap, undefined, {
      color,
      width: Math.max(2, 1.5 * pane.pixel),
    });
  }
  if (pane.detail === "shapes") {
    const solid = look.mark ? palette[look.mark] : hot || mix(palette.background, hue, 0.7);
    painter.box(grown(rect, Math.max(0, (pane.pixel - rect.height) / 2)), 0, solid);
    return header;
  }
  const quiet = form !== "card" && look.mark;
  const tint = form === "card" ? palette.tint : palette.tint / 2;
  const fill = hot || mix(palette.card, quiet ? palette[quiet] : hue, tint);
  const outline = {
    color: look.mark ? palette[look.mark] : mix(palette.card, hue, form === "pill" ? 0.8 : 0.55),
    width: (look.mark ? 2 : 1) * Math.max(1, 0.7 * pane.pixel),
    dash: box.kind === "outside" || (look.mark === "removed" && pane.side === "both") ? 4 : 0,
  };
  if (rect.height > header.height) {
    painter.box(rect, radius, palette.card);
    painter.box(header, radius, fill);
    painter.box({ ...header, y: header.y + radius, height: header.height - radius }, 0, fill);
  }
  painter.box(rect, radius, rect.height > header.height ? undefined : fill, outline);
  if (heat && look.heat !== undefined && pane.detail === "full") {
    paintHeat(painter, pane, box, heat.format(look.heat));
  }
  return header;
}

/** Under the box and left of its first output, where there is neither a line nor a label. */
function paintHeat(painter: Painter, pane: Pane, box: Box, text: string): void {
  const { drawing, palette } = pane.picture;
  const rect = drawing.rectOf(box);
  const width = textWidth(text, BOLD_CODE) + 8;
  const right = box.outputs.reduce(
    (least, slot) => Math.min(least, drawing.layout.slotX[slot.index] - 5),
    centreOf(rect)[0] + width / 2,
  );
  const chip = { x: right - width, y: rect.y + rect.height + 2, width, height: 13 };
  painter.box(chip, 3, mix(palette.background, palette.heat, 0.16));
  painter.text(text, chip.x + 4, chip.y + 6.5, BOLD_CODE, palette.text);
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
