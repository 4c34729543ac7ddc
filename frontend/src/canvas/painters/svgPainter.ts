import type { Font } from "../../graph/text";
import type { Points, Rect } from "../drawing/geometry";
import { baseline, fontFamily, type Painter, type Pen, type Stroke, traceRounded } from "./painter";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
/** What XML cannot hold at all: most control characters, lone surrogates and two non-characters. */
const UNWRITABLE = /[\p{Cc}\p{Cs}\ufffe\uffff]/gu;

function escaped(text: string): string {
  return text.replace(UNWRITABLE, "\ufffd").replace(/[&<>]/g, (character) => ENTITIES[character]);
}

const n = (value: number) => Math.round(value * 100) / 100;

function placed({ x, y, width, height }: Rect): string {
  return `x="${n(x)}" y="${n(y)}" width="${n(width)}" height="${n(height)}"`;
}

function stroked(stroke: Stroke | undefined): string {
  if (!stroke) return "";
  const dash = stroke.dash ? ` stroke-dasharray="${n(stroke.dash)}"` : "";
  return ` stroke="${stroke.color}" stroke-width="${n(stroke.width)}"${dash}`;
}

export class SvgPainter implements Painter {
  private readonly elements: string[] = [];
  /** The class of each font that was used. */
  private readonly fonts = new Map<string, string>();

  box(rect: Rect, radius: number, fill: string | undefined, stroke?: Stroke): void {
    const round = radius > 0 ? ` rx="${n(radius)}"` : "";
    this.elements.push(
      `<rect ${placed(rect)}${round} fill="${fill ?? "none"}"${stroked(stroke)}/>`,
    );
  }

  lines(paths: readonly Points[], stroke: Stroke): void {
    let path = "";
    const command =
      (letter: string) =>
      (...values: number[]) => {
        path += letter + values.map(n).join(" ");
      };
    const pen: Pen = { moveTo: command("M"), lineTo: command("L"), quadraticCurveTo: command("Q") };
    for (const points of paths) traceRounded(pen, points);
    this.elements.push(`<path d="${path}" fill="none"${stroked(stroke)}/>`);
  }

  polygon(points: Points, fill: string): void {
    this.elements.push(`<polygon points="${points.map(n).join(" ")}" fill="${fill}"/>`);
  }

  text(text: string, x: number, y: number, font: Font, color: string, centred = false): void {
    const weight = font.bold ? "bold" : "normal";
    const style = `font-family:${fontFamily(font)};font-size:${n(font.size)}px;font-weight:${weight}`;
    if (!this.fonts.has(style)) this.fonts.set(style, `f${this.fonts.size}`);
    const place = `x="${n(x)}" y="${n(baseline(y, font))}"${centred ? ' text-anchor="middle"' : ""}`;
    this.elements.push(
      `<text class="${this.fonts.get(style)}" ${place} fill="${color}">${escaped(text)}</text>`,
    );
  }

  named(name: string, paint: () => void): void {
    this.elements.push(`<g><title>${escaped(name)}</title>`);
    paint();
    this.elements.push("</g>");
  }

  window(view: Rect, onto: Rect, paint: () => void): void {
    const box = [view.x, view.y, view.width, view.height].map(n).join(" ");
    this.elements.push(`<svg ${placed(onto)} viewBox="${box}">`);
    paint();
    this.elements.push("</svg>");
  }

  document(width: number, height: number): string {
    const size = `width="${n(width)}" height="${n(height)}" viewBox="0 0 ${n(width)} ${n(height)}"`;
    const styles = [...this.fonts].map(([style, name]) => `.${name}{${style}}`).join("\n");
    const head = `<svg xmlns="http://www.w3.org/2000/svg" ${size}>\n<style>${styles}</style>`;
    return `${head}\n${this.elements.join("\n")}\n</svg>\n`;
  }
}
