/** Blocks: the box of a closed one, and the ground under an open one. */

import { type BlockBox, contentsOf } from "../../graph/blockBoxes";
import type { Block, Tally } from "../../graph/blocks";
import { BLOCK_HEIGHT, PADDING } from "../../graph/bodies";
import type { Box } from "../../graph/diagram";
import { nameOf, numberOf } from "../../graph/repeats";
import { costText, tallyOf } from "../../graph/tally";
import { CODE, fitText, NAME, SMALL_TITLE, TITLE, textWidth } from "../../graph/text";
import { clamp, overlaps, type Rect } from "../drawing/geometry";
import { REGION_TITLE } from "../drawing/regions";
import type { Painter } from "../painters/painter";
import { heatOfBlock, markOfBlock } from "./blockMarks";
import { paintBadge } from "./glyphs";
import { badgeRadius, CARD_RADIUS, paintShell } from "./paintShell";
import { familyHue, mix } from "./palette";
import type { Pane, Side, Target } from "./pane";

/** How far the sheets behind a row of repeats show. */
const SHEET = 4;
/** Wide enough for the edge that runs beside a label. */
const TITLE_GAP = 12;
const MOST_CELLS = 12;
const CELL_HEIGHT = 14;
/** From further away than this, the box has room for its name alone. */
const TWO_LINES_PIXEL = 2.6;

function sideOf({ side }: Pane): Side {
  return side === "before" ? side : "after";
}

function tally(pane: Pane, blocks: readonly Block[]): Tally {
  return tallyOf(blocks, pane.picture.frame, sideOf(pane));
}

export function paintBlock(painter: Painter, pane: Pane, box: Box, block: BlockBox): void {
  const { picture } = pane;
  const { palette, drawing } = picture;
  const rect = drawing.rectOf(box);
  const hue = familyHue(block.family);
  const edge = { color: mix(palette.card, hue, 0.5), width: Math.max(1, 0.7 * pane.pixel) };
  for (const sheet of block.row.length > 1 ? [2, 1] : []) {
    const inset = 3 * sheet;
    const behind = { ...rect, x: rect.x + SHEET * sheet, y: rect.y + inset };
    painter.box({ ...behind, height: rect.height - 2 * inset }, CARD_RADIUS, palette.card, edge);
  }
  const target: Target = { kind: "block", path: block.row[0].path, box };
  const mark = markOfBlock(picture, box);
  paintShell(painter, pane, box, { target, hue, mark, heat: heatOfBlock(picture, box) });
  const cost = costText(tally(pane, block.row));
  if (pane.pixel > TWO_LINES_PIXEL) paintFromAfar(painter, pane, rect, block, cost);
  else {
    paintWords(painter, pane, rect, block, cost);
    if (block.row.length > 1) paintCells(painter, pane, box, block.row);
  }
  if (mark) paintBadge(painter, palette, mark, [rect.x + 1, rect.y + 1], badgeRadius(pane));
}

/** The words grow as the view recedes, so that they stay readable. */
function paintWords(painter: Painter, pane: Pane, rect: Rect, block: BlockBox, cost: string) {
  const { palette } = pane.picture;
  const [x, room] = [rect.x + rect.width / 2, rect.width - 2 * PADDING];
  const title = { ...TITLE, size: Math.round(clamp(12 * pane.pixel, 14, 22)) };
  painter.text(fitText(block.title, title, room), x, rect.y + 15, title, palette.text, true);
  const words = cost || contentsOf(block, pane.picture.frame, sideOf(pane));
  const font = cost ? SMALL_TITLE : NAME;
  const fitting = Math.max(font.size, (font.size * room) / textWidth(words, font));
  const size = Math.floor(Math.min(clamp(10.5 * pane.pixel, 11, 18), fitting));
  const detail = { ...font, size };
  const color = cost ? palette.cost : palette.muted;
  painter.text(fitText(words, detail, room), x, rect.y + 35, detail, color, true);
}

/** The cost goes beside the box, at a size that can be read at any zoom. */
function paintFromAfar(painter: Painter, pane: Pane, rect: Rect, block: BlockBox, cost: string) {
  const { palette } = pane.picture;
  const y = rect.y + rect.height / 2;
  const title = { ...TITLE, size: Math.round(10.5 * pane.pixel) };
  const fits = title.size < rect.height && textWidth(block.title, title) < rect.width;
  if (fits) painter.text(block.title, rect.x + rect.width / 2, y, title, palette.text, true);
  const words = [!fits && block.title, cost].filter(Boolean).join(": ");
  const font = { ...SMALL_TITLE, size: Math.round(10 * pane.pixel) };
  const [width, height] = [textWidth(words, font) + font.size / 2, 1.2 * font.size];
  const note = { x: rect.x + rect.width + 3 * SHEET, y: y - height / 2, width, height };
  if (!words || pane.notes.some((other) => overlaps(other, note))) return;
  pane.notes.push(note);
  pane.lastly.push(() => {
    painter.box(note, font.size / 4, palette.background);
    painter.text(words, note.x + font.size / 4, y, font, cost ? palette.cost : palette.text);
  });
}

/** A cell for each repeat, which opens it. Of very many, evenly spaced ones stand for the rest. */
function paintCells(painter: Painter, pane: Pane, box: Box, row: readonly Block[]): void {
  const { palette, drawing } = pane.picture;
  const rect = drawing.rectOf(box);
  const room = rect.width - 2 * PADDING;
  const least = textWidth(numberOf(row[row.length - 1]), CODE) + 6;
  const stride = Math.ceil(row.length / clamp(Math.floor(room / least), 2, MOST_CELLS));
  const shown = Array.from({ length: Math.ceil(row.length / stride) }, (_, at) => row[at * stride]);
  const pitch = Math.min(room / shown.length, least + 16);
  const left = rect.x + (rect.width - pitch * shown.length) / 2;
  const costs = shown.map((block) => tally(pane, [block]).bytes);
  shown.forEach((block, at) => {
    const target: Target = { kind: "block", path: block.path, box, isRepeat: true };
    const x = left + at * pitch;
    const cell = { x: x + 1, y: rect.y + BLOCK_HEIGHT - 1, width: pitch - 2, height: CELL_HEIGHT };
    const fill = pane.emphasis(target)
      ? mix(palette.card, palette.accent, 0.4)
      : mix(palette.card, palette.cost, (0.2 * costs[at]) / Math.max(1, ...costs));
    painter.box(cell, 3, fill);
    painter.text(
      numberOf(block),
      x + pitch / 2,
      cell.y + CELL_HEIGHT / 2,
      CODE,
      palette.text,
      true,
    );
    pane.hits.push({ target, box, shape: cell });
  });
}

/** Under the edges. */
export function paintRegions(painter: Painter, pane: Pane): void {
  const { palette, drawing } = pane.picture;
  for (const { rects, level } of drawing.regions) {
    const fill = mix(palette.background, palette.accent, 0.045 * (level + 1));
    const color = mix(palette.background, palette.accent, 0.3);
    const stroke = rects.length === 1 ? { color, width: Math.max(1, pane.pixel) } : undefined;
    for (const rect of rects) if (overlaps(rect, pane.view)) painter.box(rect, 10, fill, stroke);
  }
}

/** Over everything. A title stays in view for as long as its block does; a click closes it. */
export function paintRegionTitles(painter: Painter, pane: Pane): void {
  const { palette, drawing } = pane.picture;
  const scale = Math.max(1, pane.pixel);
  const [font, height] = [{ ...SMALL_TITLE, size: Math.round(11 * scale) }, REGION_TITLE * scale];
  const taken: Rect[] = [];
  for (const { block, bounds } of drawing.regions) {
    if (!overlaps(bounds, pane.view)) continue;
    const name = `▾ ${fitText(nameOf([block]), font, 160 * scale)}`;
    const cost = costText(tally(pane, [block]));
    const indent = textWidth(name, font) + 14 * scale;
    const width = indent + (cost ? textWidth(cost, font) + 7 * scale : 0);
    const top = Math.min(pane.view.y + 34 * pane.pixel, bounds.y + bounds.height - height);
    const chip = {
      x: Math.max(bounds.x + 6, pane.view.x + 8 * pane.pixel),
      y: Math.max(bounds.y + REGION_TITLE / 2 - height, top),
      width,
      height,
    };
    while (taken.some((other) => overlaps(other, chip))) chip.y += height + 2;
    chip.x = clearOfLabels(chip, pane, taken);
    taken.push(chip);
    const target: Target = { kind: "block", path: block.path };
    const color = mix(palette.card, palette.accent, pane.emphasis(target) ? 1 : 0.45);
    painter.box(chip, 5 * scale, palette.card, { color, width: scale });
    const y = chip.y + height / 2;
    painter.text(name, chip.x + 7 * scale, y, font, palette.text);
    if (cost) painter.text(cost, chip.x + indent, y, font, palette.cost);
    pane.hits.push({ target, shape: chip });
  }
}

/** Where a title goes if it would cover an edge's label: the nearest free spot to either side. */
function clearOfLabels(chip: Rect, pane: Pane, titles: readonly Rect[]): number {
  if (!pane.labels.some((label) => overlaps(label, chip))) return chip.x;
  const { view } = pane;
  const boxes = pane.hits.flatMap(({ shape }) => (Array.isArray(shape) ? [] : shape));
  const band = { ...chip, x: view.x, width: view.width };
  const taken = [...pane.labels, ...boxes, ...titles].filter((rect) => overlaps(rect, band));
  const isFree = (x: number) =>
    x >= view.x &&
    x + chip.width <= view.x + view.width &&
    !taken.some((rect) => overlaps(rect, { ...chip, x }));
  const spots = taken.flatMap(({ x, width }) => [
    x - TITLE_GAP - chip.width,
    x + width + TITLE_GAP,
  ]);
  return spots.sort((a, b) => Math.abs(a - chip.x) - Math.abs(b - chip.x)).find(isFree) ?? chip.x;
}
