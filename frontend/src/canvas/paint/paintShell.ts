/** What every box has, whatever it says: its fill, its outline and its heat. */

import { type Body, HEADER_HEIGHT, LINE_HEIGHT } from "../../graph/bodies";
import type { Box } from "../../graph/diagram";
import { BOLD_CODE, textWidth } from "../../graph/text";
import { centreOf, grown, type Rect } from "../drawing/geometry";
import type { Painter } from "../painters/painter";
import { heatColor, type Mark, mix } from "./palette";
import type { Pane, Target } from "./pane";

export interface Look {
  readonly target: Target;
  readonly hue: string;
  readonly mark: Mark | undefined;
  readonly heat: number | undefined;
}

export const CARD_RADIUS = 6;
const BADGE_RADIUS = 7;

export function badgeRadius(pane: Pane): number {
  return Math.max(BADGE_RADIUS, 4 * pane.pixel);
}

/** Paints a box without its words, and returns its header: from afar, all of it. */
export function paintShell(painter: Painter, pane: Pane, box: Box, look: Look): Rect {
  const { drawing, palette, heat } = pane.picture;
  const [rect, { form }] = [drawing.rectOf(box), drawing.plan.bodies[box.index]];
  const titleHeight = form === "card" ? HEADER_HEIGHT : LINE_HEIGHT;
  const header =
    pane.detail === "full" && form !== "block" ? { ...rect, height: titleHeight } : rect;
  const radius = radiusOf(form);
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
  const isSlim = form === "tag" || form === "pill";
  const quiet = isSlim && look.mark;
  const tint = isSlim ? palette.tint / 2 : palette.tint;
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

/** The outline of a node that only the other pane has, unless another stands in its place. */
export function paintVacancy(painter: Painter, pane: Pane, box: Box): void {
  const { drawing, palette } = pane.picture;
  const { occupants, ofBox } = drawing.plan.places;
  const mark = pane.markOf(box.entry.id);
  if (!mark || occupants[ofBox[box.index]].some(({ entry }) => pane.node(entry.id))) return;
  const color = mix(palette.background, palette[mark], 0.4);
  const outline = { color, width: Math.max(1, 0.7 * pane.pixel), dash: 4 };
  painter.box(
    drawing.rectOf(box),
    radiusOf(drawing.plan.bodies[box.index].form),
    undefined,
    outline,
  );
}

function radiusOf(form: Body["form"]): number {
  return form === "pill" ? LINE_HEIGHT / 2 : form === "tag" ? 4 : CARD_RADIUS;
}
