import { type Font, textWidth } from "../../graph/text";
import type { Points, Rect } from "../drawing/geometry";
import { baseline, fontFamily, type Painter, type Stroke, traceRounded } from "./painter";

/** A face that is wider than the estimate by more than this is squeezed to fit. */
const TEXT_SLACK = 1.06;

export class CanvasPainter implements Painter {
  private font: Font | undefined;
  /** Subtracted here in double precision: a canvas keeps too few digits for a very tall graph. */
  private origin = { x: 0, y: 0 };

  constructor(private readonly context: CanvasRenderingContext2D) {}

  /** A painter for a canvas of this size in CSS pixels, with `ratio` device pixels to each. */
  static on(canvas: HTMLCanvasElement, width: number, height: number, ratio: number) {
    const [across, down] = [width, height].map((side) => Math.max(1, Math.round(side * ratio)));
    if (canvas.width !== across) canvas.width = across;
    if (canvas.height !== down) canvas.height = down;
    const context = canvas.getContext("2d", { alpha: false });
    if (!context) throw new Error("The browser cannot make a canvas of this size.");
    context.setTransform(across / width, 0, 0, down / height, 0, 0);
    return new CanvasPainter(context);
  }

  box(rect: Rect, radius: number, fill: string | undefined, stroke?: Stroke): void {
    const { context } = this;
    const [x, y] = [rect.x - this.origin.x, rect.y - this.origin.y];
    if (fill) context.fillStyle = fill;
    if (radius === 0 && !stroke) {
      context.fillRect(x, y, rect.width, rect.height);
      return;
    }
    context.beginPath();
    context.roundRect(x, y, rect.width, rect.height, radius);
    if (fill) context.fill();
    if (stroke) this.stroke(stroke);
  }

  lines(paths: readonly Points[], stroke: Stroke): void {
    this.context.beginPath();
    for (const points of paths) traceRounded(this.context, this.shifted(points));
    this.stroke(stroke);
  }

  polygon(points: Points, fill: string): void {
    const { context } = this;
    const corners = this.shifted(points);
    context.beginPath();
    for (let at = 0; at < corners.length; at += 2) context.lineTo(corners[at], corners[at + 1]);
    context.fillStyle = fill;
    context.fill();
  }

  text(text: string, x: number, y: number, font: Font, color: string, centred = false): void {
    const { context, origin } = this;
    if (font !== this.font)
      context.font = `${font.bold ? 700 : 400} ${font.size}px ${fontFamily(font)}`;
    this.font = font;
    context.fillStyle = color;
    context.textAlign = centred ? "center" : "left";
    const room = TEXT_SLACK * textWidth(text, font) + 1;
    context.fillText(text, x - origin.x, baseline(y, font) - origin.y, room);
  }

  named(_name: string, paint: () => void): void {
    paint();
  }

  window(view: Rect, onto: Rect, paint: () => void): void {
    const { context, origin } = this;
    context.save();
    context.translate(onto.x - origin.x, onto.y - origin.y);
    context.beginPath();
    context.rect(0, 0, onto.width, onto.height);
    context.clip();
    context.scale(onto.width / view.width, onto.height / view.height);
    this.origin = view;
    paint();
    context.restore();
    this.origin = origin;
    this.font = undefined;
  }

  private shifted(points: Points): Points {
    return points.map((value, at) => value - (at & 1 ? this.origin.y : this.origin.x));
  }

  private stroke({ color, width, dash }: Stroke): void {
    const { context } = this;
    context.strokeStyle = color;
    context.lineWidth = width;
    if (dash) context.setLineDash([dash, dash]);
    context.stroke();
    if (dash) context.setLineDash([]);
  }
}
