/** The few things that a picture is made of. One back end draws on a canvas, the other writes SVG. */

import type { Font } from "../../graph/text";
import type { Points, Rect } from "../drawing/geometry";

export interface Stroke {
  readonly color: string;
  readonly width: number;
  readonly dash?: number;
}

export interface Painter {
  box(rect: Rect, radius: number, fill: string | undefined, stroke?: Stroke): void;
  /** Lines with rounded corners. Where they run together they are drawn once. */
  lines(paths: readonly Points[], stroke: Stroke): void;
  polygon(points: Points, fill: string): void;
  /** `y` is the middle of the line of text. */
  text(text: string, x: number, y: number, font: Font, color: string, centred?: boolean): void;
  /** Paint what belongs to one node. An SVG keeps it together, under the name in full. */
  named(name: string, paint: () => void): void;
  /** Paint the part `view` of a picture, scaled, into the rectangle `onto`. */
  window(view: Rect, onto: Rect, paint: () => void): void;
}

/** The text estimates are for these faces, which have the same widths. */
const SANS = "'Helvetica Neue', Arial, 'Liberation Sans', sans-serif";
const MONO = "ui-monospace, Menlo, 'DejaVu Sans Mono', 'Liberation Mono', Consolas, monospace";
const CORNER_RADIUS = 7;

export function fontFamily(font: Font): string {
  return font.mono ? MONO : SANS;
}

export function baseline(y: number, font: Font): number {
  return y + 0.35 * font.size;
}

export interface Pen {
  moveTo(x: number, y: number): void;
  lineTo(x: number, y: number): void;
  quadraticCurveTo(cornerX: number, cornerY: number, x: number, y: number): void;
}

export function traceRounded(pen: Pen, points: Points): void {
  pen.moveTo(points[0], points[1]);
  for (let at = 2; at < points.length - 2; at += 2) {
    const [x, y] = [points[at], points[at + 1]];
    const [inX, inY] = [x - points[at - 2], y - points[at - 1]];
    const [outX, outY] = [points[at + 2] - x, points[at + 3] - y];
    const radius = Math.min(CORNER_RADIUS, Math.abs(inX + inY) / 2, Math.abs(outX + outY) / 2);
    pen.lineTo(x - Math.sign(inX) * radius, y - Math.sign(inY) * radius);
    pen.quadraticCurveTo(x, y, x + Math.sign(outX) * radius, y + Math.sign(outY) * radius);
  }
  pen.lineTo(points[points.length - 2], points[points.length - 1]);
}
