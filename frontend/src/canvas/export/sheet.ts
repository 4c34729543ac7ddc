/** A picture for export: its panes side by side, under their captions and over a legend. */

import { BOLD_CODE, fitText, SMALL_TITLE, textWidth } from "../../graph/text";
import type { Mode } from "../../graph/view";
import { grown, type Rect } from "../drawing/geometry";
import { paintPane } from "../paint/paint";
import { formatColor, formatLineWidth } from "../paint/palette";
import type { Pane, Picture } from "../paint/pane";
import type { Painter } from "../painters/painter";
import { SvgPainter } from "../painters/svgPainter";

export interface Sheet {
  readonly width: number;
  readonly height: number;
  paint(painter: Painter): void;
}

const MARGIN = 16;
const STRIP = 22;
const SWATCH = 18;
const LEAST_WIDTH = 260;

export function sidesOf(mode: Mode): Pane["side"][] {
  return mode === "split" ? ["before", "after"] : [mode === "overlay" ? "both" : "after"];
}

export function wholeGraph({ drawing }: Picture): Rect {
  const view = grown(drawing.bounds, MARGIN);
  const extra = Math.max(0, LEAST_WIDTH - view.width);
  return { ...view, x: view.x - extra / 2, width: view.width + extra };
}

export function sheetOf(
  picture: Picture,
  mode: Mode,
  captions: readonly string[],
  view: Rect,
  zoom: number,
): Sheet {
  const { palette } = picture;
  const sides = sidesOf(mode);
  const pane = {
    y: captions.length > 0 ? STRIP : 0,
    width: view.width * zoom,
    height: view.height * zoom,
  };
  const width = Math.ceil(sides.length * pane.width);
  const legend = legendEntries([...picture.drawing.plan.formats].sort(), width);
  const legendTop = Math.ceil(pane.y + pane.height);
  const height = legendTop + (legend.at(-1)?.y ?? 0) + STRIP;

  const paint = (painter: Painter) => {
    painter.box({ x: 0, y: 0, width, height }, 0, palette.background);
    sides.forEach((side, index) => {
      const x = index * pane.width;
      paintPane(painter, picture, side, view, { ...pane, x });
      if (index > 0) painter.lines([[x, 0, x, legendTop]], { color: palette.faint, width: 1 });
      if (captions.length === 0) return;
      const caption = fitText(captions[index], SMALL_TITLE, pane.width - 2 * MARGIN);
      painter.text(caption, x + MARGIN, STRIP / 2 + 3, SMALL_TITLE, palette.muted);
    });
    for (const { format, x, y } of legend) {
      const color = formatColor(format, palette.theme);
      const swatch = [x, legendTop + y, x + SWATCH, legendTop + y];
      painter.lines([swatch], { color, width: formatLineWidth(format) });
      painter.text(format, x + SWATCH + 5, legendTop + y, BOLD_CODE, color);
    }
  };
  return { width, height, paint };
}

/** Sheets one below the other. */
export function stacked(sheets: readonly Sheet[], background: string): Sheet {
  const width = sheets.reduce((most, sheet) => Math.max(most, sheet.width), 0);
  const height = sheets.reduce((sum, sheet) => sum + sheet.height, 0);
  const paint = (painter: Painter) => {
    painter.box({ x: 0, y: 0, width, height }, 0, background);
    let y = 0;
    for (const sheet of sheets) {
      const view = { x: 0, y: 0, width: sheet.width, height: sheet.height };
      painter.window(view, { ...view, y }, () => sheet.paint(painter));
      y += sheet.height;
    }
  };
  return sheets.length === 1 ? sheets[0] : { width, height, paint };
}

export function toSvg(sheet: Sheet): string {
  const painter = new SvgPainter();
  sheet.paint(painter);
  return painter.document(sheet.width, sheet.height);
}

function legendEntries(formats: string[], width: number) {
  let [x, y] = [MARGIN, STRIP / 2];
  return formats.map((format) => {
    const length = SWATCH + textWidth(format, BOLD_CODE) + MARGIN;
    if (x > MARGIN && x + length > width) [x, y] = [MARGIN, y + STRIP];
    x += length;
    return { format, x: x - length, y };
  });
}
