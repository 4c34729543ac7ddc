/** One pane: a side of a frame, seen through a rectangle, and what was drawn in it. */

import type { Box } from "../../graph/diagram";
import type { Node, Ref } from "../../graph/model";
import { isAlive, type Wire } from "../../graph/union";
import type { Frame, Heat, Selection } from "../../graph/view";
import type { Drawing } from "../drawing/drawing";
import { contains, grown, type Points, type Rect, segmentsOf } from "../drawing/geometry";
import type { Mark, Palette } from "./palette";

export type Side = "before" | "after";

/** All that decides a picture, apart from where one looks. */
export interface Picture {
  readonly drawing: Drawing;
  readonly frame: Frame;
  readonly palette: Palette;
  readonly selection?: Selection | null;
  readonly hovered?: Target;
  readonly heat?: (Heat & { readonly largest: number }) | null;
  readonly failed?: number | null;
}

/** The box of a closed block, the cell of one repeat in it, or, with no box, an open one's title. */
export interface BlockTarget {
  readonly kind: "block";
  readonly path: string;
  readonly box?: Box;
  readonly isRepeat?: boolean;
}

export type Target = Selection | BlockTarget | { readonly kind: "subgraph"; readonly owner: Ref };

export interface Hit {
  readonly target: Target;
  readonly box?: Box;
  readonly shape: Rect | Points;
  readonly mark?: Mark;
}

/** Below these zooms, small text is left out, and then all text. */
const DETAIL_ZOOM = 0.45;
const TITLE_ZOOM = 0.17;
const LINE_REACH = 5;
/** Text that would be smaller than this on the screen is left out. */
export const LEAST_TEXT_PIXELS = 4.5;

export class Pane {
  /** In painting order: the last is on top. */
  readonly hits: Hit[] = [];
  /** The room taken by words that lie beside their boxes, and what paints them over the rest. */
  readonly notes: Rect[] = [];
  readonly lastly: (() => void)[] = [];
  /** The room taken by the labels of edges. */
  readonly labels: Rect[] = [];
  readonly detail: "full" | "titles" | "shapes";
  /** One pixel of the screen, in the graph's units. */
  readonly pixel: number;

  constructor(
    readonly picture: Picture,
    readonly side: Side | "both",
    readonly view: Rect,
    zoom: number,
  ) {
    this.pixel = 1 / zoom;
    this.detail = zoom >= DETAIL_ZOOM ? "full" : zoom >= TITLE_ZOOM ? "titles" : "shapes";
  }

  node(id: number): Node | undefined {
    const { before, after } = this.picture.frame;
    if (this.side === "before") return before(id);
    return after(id) ?? (this.side === "both" ? before(id) : undefined);
  }

  markOf(id: number): Mark | undefined {
    const { frame, failed } = this.picture;
    if (id === failed) return "failed";
    if (frame.added.has(id)) return "added";
    if (frame.removed.has(id)) return "removed";
    return frame.changed.has(id) ? "changed" : undefined;
  }

  /** The side from which wires that lie end to end are drawn here, if they are drawn at all. */
  sideOf(wires: readonly Wire[]): Side | undefined {
    if (this.side !== "before" && this.holds(wires, "after")) return "after";
    return this.side !== "after" && this.holds(wires, "before") ? "before" : undefined;
  }

  /** For wires that are drawn from `side`: whether the other side lacks them. */
  wireMark(wires: readonly Wire[], side: Side): Mark | undefined {
    if (side === "after") return this.holds(wires, "before") ? undefined : "added";
    return this.holds(wires, "after") ? undefined : "removed";
  }

  /** How strongly a target is pointed out: by selection, by the pointer, or not at all. */
  emphasis(target: Target): "selected" | "hovered" | undefined {
    if (sameTarget(target, this.picture.selection)) return "selected";
    return sameTarget(target, this.picture.hovered) ? "hovered" : undefined;
  }

  hitAt(x: number, y: number): Hit | undefined {
    const point = { x, y, width: 0, height: 0 };
    const near = (segment: Rect) => contains(grown(segment, LINE_REACH * this.pixel), point);
    return this.hits.findLast(({ shape }) =>
      Array.isArray(shape) ? segmentsOf(shape).some(near) : contains(shape, point),
    );
  }

  private holds(wires: readonly Wire[], side: Side): boolean {
    const lookup = this.picture.frame[side];
    return wires.every((wire) => isAlive(wire, lookup));
  }
}

export function sameTarget(a: Target | null | undefined, b: Target | null | undefined): boolean {
  if (!a || !b) return !a && !b;
  if (a.kind === "node") return b.kind === "node" && a.id === b.id;
  if (a.kind === "edge") return b.kind === "edge" && a.id === b.id && a.input === b.input;
  if (a.kind === "block")
    return b.kind === "block" && a.path === b.path && a.isRepeat === b.isRepeat;
  return b.kind === "subgraph" && String(a.owner) === String(b.owner);
}
