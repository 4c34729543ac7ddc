/** Small things that both boxes and links paint. Marks are shapes, so they need no font. */

import { BOLD_CODE, CODE, textWidth } from "../../graph/text";
import type { Line } from "../../graph/wording";
import type { Painter } from "../painters/painter";
import { formatColor, type Mark, type Palette } from "./palette";

export function paintLine(painter: Painter, palette: Palette, line: Line, x: number, y: number) {
  let left = x;
  for (const { text, tone } of line) {
    const word = text.trim();
    const start = left + textWidth(" ", CODE) * text.indexOf(word);
    if (tone === "warning") paintWarning(painter, palette, left + 4.5, y);
    else if (tone === "format")
      painter.text(word, start, y, BOLD_CODE, formatColor(word, palette.theme));
    else if (word)
      painter.text(word, start, y, CODE, tone === "plain" ? palette.text : palette.muted);
    left += textWidth(text, CODE);
  }
}

export function paintWarning(painter: Painter, palette: Palette, x: number, y: number, size = 1) {
  const [half, foot] = [5 * size, y + 4 * size];
  painter.polygon([x, y - half, x + half, foot, x - half, foot], palette.warning);
  const ink = { color: palette.background, width: 1.2 * size };
  painter.lines(exclamation(x, y + 0.7 * size, 0.6 * size), ink);
}

function exclamation(x: number, y: number, size: number) {
  return [
    [x, y - 4 * size, x, y + size],
    [x, y + 2.3 * size, x, y + 4.2 * size],
  ];
}

/** A disc that holds +, −, • or !. */
export function paintBadge(
  painter: Painter,
  palette: Palette,
  mark: Mark,
  [x, y]: [number, number],
  radius: number,
): void {
  const disc = (r: number) => ({ x: x - r, y: y - r, width: 2 * r, height: 2 * r });
  const arm = radius * 0.55;
  const ink = { color: palette.background, width: radius / 4 };
  painter.box(disc(radius), radius, palette[mark]);
  if (mark === "changed") painter.box(disc(radius / 2.8), radius / 2.8, ink.color);
  else if (mark === "failed") painter.lines(exclamation(x, y, radius / 7), ink);
  else painter.lines([[x - arm, y, x + arm, y]], ink);
  if (mark === "added") painter.lines([[x, y - arm, x, y + arm]], ink);
}
