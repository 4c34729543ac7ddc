/** The whole graph in a narrow strip. Graphs are tall, so it is stretched across to be seen. */

import type { Drawing } from "../drawing/drawing";
import { clamp, contains, grown, type Rect } from "../drawing/geometry";
import { familyHue, type Mark, mix, type Palette } from "../paint/palette";
import type { Picture } from "../paint/pane";
import { CanvasPainter } from "../painters/canvasPainter";
import type { Size } from "./camera";

const INSET = 4;
const MOST_BOXES = 4000;
const MOST_MARKS = 200;

export class Minimap {
  private readonly base = document.createElement("canvas");
  private baseKey: readonly unknown[] = [];
  private bounds: Rect = { x: 0, y: 0, width: 1, height: 1 };
  private size: Size = { width: 1, height: 1 };

  constructor(private readonly canvas: HTMLCanvasElement) {}

  paint({ drawing, palette, frame }: Picture, view: Rect, pane: Size): void {
    const { bounds } = drawing;
    this.canvas.hidden = drawing.plan.boxes.length === 0 || contains(grown(view, 1), bounds);
    if (this.canvas.hidden) return;
    const tallest = Math.max(40, Math.min(320, pane.height - 150));
    const widest = clamp(0.12 * pane.width, 44, 150);
    const width = Math.round(clamp((tallest * bounds.width) / bounds.height, 44, widest));
    const height = Math.round(clamp((width * bounds.height) / bounds.width, 40, tallest));
    [this.bounds, this.size] = [bounds, { width, height }];
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });

    const key = [drawing, palette, width, height, devicePixelRatio];
    if (key.some((part, at) => part !== this.baseKey[at])) this.paintBase(drawing, palette);
    this.baseKey = key;
    const painter = CanvasPainter.on(this.canvas, width, height, devicePixelRatio);
    this.canvas.getContext("2d")?.drawImage(this.base, 0, 0, width, height);
    for (const mark of ["changed", "removed", "added"] satisfies Mark[]) {
      let count = 0;
      for (const id of frame[mark]) {
        const box = drawing.plan.boxOf.get(id);
        if (box) painter.box(this.scaled(drawing.rectOf(box), 4), 0, palette[mark]);
        if (++count === MOST_MARKS) break;
      }
    }
    const seen = this.scaled(view, 5);
    const [left, right] = [Math.max(1, seen.x), Math.min(width - 1, seen.x + seen.width)];
    const outline = { ...seen, x: left, width: Math.max(0, right - left) };
    painter.box(outline, 2, `${palette.accent}22`, { color: palette.accent, width: 1 });
  }

  /** The point of the graph under a point of the strip. */
  locate(x: number, y: number): [number, number] {
    const share = (at: number, side: number) => clamp((at - INSET) / (side - 2 * INSET), 0, 1);
    const { bounds, size } = this;
    return [share(x, size.width) * bounds.width, share(y, size.height) * bounds.height];
  }

  private paintBase(drawing: Drawing, palette: Palette): void {
    const { width, height } = this.size;
    const painter = CanvasPainter.on(this.base, width, height, devicePixelRatio);
    painter.box({ x: 0, y: 0, width, height }, 0, palette.card);
    const { boxes } = drawing.plan;
    for (let at = 0; at < boxes.length; at += Math.ceil(boxes.length / MOST_BOXES)) {
      const color = mix(palette.card, familyHue((boxes[at].block ?? boxes[at].entry).family), 0.8);
      painter.box(this.scaled(drawing.rectOf(boxes[at]), 0.7), 0, color);
    }
  }

  private scaled(rect: Rect, least: number): Rect {
    const across = (this.size.width - 2 * INSET) / this.bounds.width;
    const down = (this.size.height - 2 * INSET) / this.bounds.height;
    const [width, height] = [
      Math.max(least, rect.width * across),
      Math.max(least, rect.height * down),
    ];
    const x = INSET + (rect.x + rect.width / 2) * across - width / 2;
    return { x, y: INSET + (rect.y + rect.height / 2) * down - height / 2, width, height };
  }
}
