/** The canvases behind `GraphView`: it lays out, steers the camera and paints. React stays outside. */

import type {
  DiagramSource,
  EdgeSelection,
  Frame,
  Heat,
  Mode,
  Selection,
  ViewOptions,
} from "../../graph/view";
import type { Drawing } from "../drawing/drawing";
import { Drawings, expanded, isSameRequest, type LayoutRequest } from "../drawing/drawings";
import { centreOf, clamp, contains, grown, overlaps, type Rect } from "../drawing/geometry";
import { type Sheet, sheetOf, sidesOf, wholeGraph } from "../export/sheet";
import { linksInto } from "../paint/edges";
import { paintPane } from "../paint/paint";
import { PALETTES, type Theme } from "../paint/palette";
import { type Hit, type Pane, type Picture, sameTarget, type Target } from "../paint/pane";
import { CanvasPainter } from "../painters/canvasPainter";
import {
  type Camera,
  centredOn,
  fitting,
  MOST_ZOOM,
  READABLE_ZOOM,
  type Size,
  spotsOf,
  viewOf,
} from "./camera";
import { type ListedNode, listNodes } from "./describe";
import { Gestures } from "./gestures";
import { Minimap } from "./minimap";
import { entering, following, opening, usualZoom } from "./steering";

export interface Shown {
  readonly source: DiagramSource;
  readonly options: ViewOptions;
  readonly frame: Frame;
  /** The nodes that the camera goes to, whenever this is a new list. */
  readonly subject: readonly number[];
  readonly mode: Mode;
  readonly theme: Theme;
  readonly selection: Selection | null;
  readonly heat: (Heat & { readonly largest: number }) | null;
  readonly failed: number | null;
}

/** What the last paint showed. */
export interface PaintReport {
  readonly shown: Shown;
  readonly drawing: Drawing;
  readonly nodes: readonly ListedNode[];
  readonly camera: Camera;
  /** Whether the user has moved the camera since it last opened a drawing or went to a node. */
  readonly isChosen: boolean;
}

/** While the camera moves, the list of nodes waits for this many ms of rest. */
const REST = 120;

function requestOf({ source, options, mode }: Shown): LayoutRequest {
  return { source, options, overlay: mode === "overlay" };
}

export class CanvasController {
  private readonly drawings = new Drawings();
  private readonly gestures: Gestures;
  private readonly minimap: Minimap;
  private readonly resizes = new ResizeObserver(() => this.measure() && this.refresh());
  private shown: Shown | undefined;
  private drawing: Drawing | undefined;
  /** Until the layout of `shown` arrives, the old pixels stay. */
  private pending = false;
  private camera: Camera = { x: 0, y: 0, zoom: 1 };
  /** The zoom that the user chose. The camera comes back to it after a change that needs more room. */
  private chosenZoom: number | undefined;
  private isChosen = false;
  private size: Size = { width: 0, height: 0 };
  /** A move of the camera that waits for the layout, or for the panes to have a size. */
  private steering: ((drawing: Drawing) => void)[] = [];
  private panes: Pane[] = [];
  private hovered: Target | undefined;
  private animation = 0;
  private rest: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly canvases: readonly [HTMLCanvasElement, HTMLCanvasElement],
    minimap: HTMLCanvasElement,
    private readonly report: (report: PaintReport) => void,
  ) {
    const state = () => ({ camera: this.camera, size: this.size });
    this.gestures = new Gestures(canvases, state, (camera) => this.move(camera));
    this.minimap = new Minimap(minimap);
    this.resizes.observe(canvases[1].parentElement as Element);
  }

  dispose(): void {
    this.drawings.dispose();
    this.gestures.dispose();
    this.resizes.disconnect();
    cancelAnimationFrame(this.animation);
    clearTimeout(this.rest);
  }

  show(next: Shown): void {
    const last = this.shown;
    this.shown = next;
    if (last?.mode !== next.mode) this.measure();
    if (last && isSameRequest(requestOf(last), requestOf(next))) {
      if (last.subject !== next.subject && !this.pending)
        this.steering.push((d) => this.followChange(d));
      this.refresh();
      return;
    }
    if (!this.pending) this.steering.unshift(this.carryOver(last));
    this.pending = true;
    this.drawings.request(requestOf(next), (drawing) => {
      this.drawing = drawing;
      this.pending = false;
      this.refresh();
    });
  }

  prepare(source: DiagramSource): void {
    if (this.shown) this.drawings.prepare({ ...requestOf(this.shown), source });
  }

  reveal(id: number): void {
    this.steer((drawing) => {
      const box = drawing.plan.boxOf.get(id);
      this.isChosen = false;
      if (this.camera.zoom < READABLE_ZOOM) this.chosenZoom = undefined;
      const zoom = this.camera.zoom < READABLE_ZOOM ? 1 : this.camera.zoom;
      if (box) this.camera = centredOn(drawing.rectOf(box), zoom, drawing.bounds, this.size);
    });
  }

  moveTo(camera: Camera): void {
    this.steer((drawing) => {
      this.move({ ...camera, zoom: clamp(camera.zoom, this.leastZoom(), MOST_ZOOM) });
      this.chosenZoom = drawing.plan.isOverview ? undefined : this.camera.zoom;
    });
  }

  /** The node at one end of an edge, as it is drawn: hidden plumbing is looked through. */
  endOf(edge: EdgeSelection, end: "producer" | "consumer"): number | undefined {
    if (end === "consumer") return edge.id;
    const pane = this.panes.find((each) => each.side === edge.side) ?? this.panes[0];
    const links = this.drawing && pane ? linksInto(this.drawing, edge) : [];
    const link = links.find(({ wires }) => pane.sideOf(wires) === edge.side);
    return (
      link?.wires[0].from.id ??
      this.shown?.frame[edge.side](edge.id)?.inputs?.[edge.input]?.source?.[0]
    );
  }

  isOnScreen(id: number): boolean {
    const box = this.drawing?.plan.boxOf.get(id);
    return Boolean(box && this.drawing && overlaps(this.drawing.rectOf(box), this.view()));
  }

  fit(): void {
    this.steer((drawing) => {
      this.camera = fitting(drawing.bounds, this.size);
      this.isChosen = true;
      this.chosenZoom = drawing.plan.isOverview ? undefined : this.camera.zoom;
    });
  }

  zoomBy(factor: number): void {
    this.move({
      ...this.camera,
      zoom: clamp(this.camera.zoom * factor, this.leastZoom(), MOST_ZOOM),
    });
  }

  jumpOnMinimap(left: number, top: number): void {
    const [x, y] = this.minimap.locate(left, top);
    this.move({ ...this.camera, x, y });
  }

  /** What is under a point of one of the two canvases. */
  hitAt(canvas: number, left: number, top: number): Hit | undefined {
    const pane = this.pending ? undefined : this.panes.at(canvas - 2);
    return pane?.hitAt(pane.view.x + left * pane.pixel, pane.view.y + top * pane.pixel);
  }

  hover(target: Target | undefined): void {
    if (sameTarget(target, this.hovered)) return;
    this.hovered = target;
    this.move(this.camera);
  }

  picture(): Picture | undefined {
    const { shown, drawing, hovered } = this;
    if (!shown || !drawing || this.pending) return undefined;
    return { ...shown, drawing, hovered, palette: PALETTES[shown.theme] };
  }

  sheet(extent: "view" | "graph", captions: readonly string[]): Sheet {
    const shown = this.picture();
    if (!shown || !this.shown) throw new Error("The graph is still being laid out.");
    const picture = { ...shown, selection: null, hovered: undefined };
    const { mode } = this.shown;
    const titles = mode === "split" ? captions : [];
    if (extent === "view") return sheetOf(picture, mode, titles, this.view(), this.camera.zoom);
    const whole = { ...picture, drawing: expanded(requestOf(this.shown)) ?? picture.drawing };
    return sheetOf(whole, mode, titles, wholeGraph(whole), 1);
  }

  private view(): Rect {
    return viewOf(this.camera, this.size);
  }

  private leastZoom(): number {
    return Math.min(0.2, this.drawing ? 0.8 * fitting(this.drawing.bounds, this.size).zoom : 1);
  }

  private measure(): boolean {
    const { clientWidth: width, clientHeight: height } = this.canvases[1].parentElement as Element;
    const changed = width !== this.size.width || height !== this.size.height;
    this.size = { width, height };
    return changed;
  }

  private steer(action: (drawing: Drawing) => void): void {
    this.steering.push(action);
    this.refresh();
  }

  private followChange(drawing: Drawing, current: Camera | null = this.camera): void {
    if (!this.shown) return;
    const { frame, subject, failed } = this.shown;
    const ids = failed === null ? subject : [failed];
    const zoom = this.chosenZoom ?? usualZoom(this.size);
    const aim = { size: this.size, zoom, current: current ?? undefined };
    this.camera = following(drawing, frame, ids, aim) ?? this.camera;
  }

  /** The camera on a drawing that has nothing in common with what was in view. */
  private open(drawing: Drawing): void {
    if (!this.shown || drawing.plan.boxes.length === 0) return;
    this.chosenZoom = undefined;
    this.isChosen = false;
    this.camera = opening(drawing, this.size);
    if (drawing.plan.isOverview && this.shown.subject.length === 0) return;
    const selected = drawing.plan.boxOf.get(this.shown.selection?.id ?? -1);
    if (contains(grown(this.view(), 1), drawing.bounds) && this.camera.zoom >= READABLE_ZOOM)
      return;
    if (selected) this.camera = entering(drawing, drawing.rectOf(selected), this.size);
    this.followChange(drawing, null);
  }

  /** From one layout to the next, the selection or else the middle node keeps its spot. */
  private carryOver(last: Shown | undefined): (drawing: Drawing) => void {
    const spots = spotsOf(this.panes.at(-1), this.shown?.selection?.id);
    const old = this.drawing;
    return (drawing) => {
      const { boxOf, isOverview } = drawing.plan;
      const { subject, options, source, selection } = this.shown as Shown;
      const isNewSubject = last?.subject !== subject;
      const spot = spots.find(({ id }) => boxOf.get(id));
      const box = spot && boxOf.get(spot.id);
      const isNewPass = last?.source.steps !== source.steps;
      const pinned = isNewPass && box?.kind === "node" && box === boxOf.get(selection?.id ?? -1);
      const wasOpen = new Set(old?.regions.map(({ block }) => block.path));
      const opened = drawing.regions.findLast(({ block }) => !wasOpen.has(block.path));
      const isFarJump = isNewPass && !spot && !old?.plan.isOverview && subject.length > 0;
      if (isFarJump && this.chosenZoom !== undefined) {
        this.followChange(drawing, null);
      } else if (
        !spot ||
        !box ||
        (options.focus && !pinned) ||
        (isOverview && !old?.plan.isOverview)
      ) {
        this.open(drawing);
      } else if (opened && !isNewSubject && !isNewPass) {
        this.camera = entering(drawing, opened.bounds, this.size);
      } else if (old?.plan.isOverview && !isOverview && !pinned) {
        this.open(drawing);
      } else {
        const rect = drawing.rectOf(box);
        this.camera = { ...this.camera, x: centreOf(rect)[0] - spot.x, y: rect.y - spot.y };
        if (isNewSubject && !pinned) this.followChange(drawing);
      }
    };
  }

  private move(camera: Camera): void {
    this.isChosen ||= camera !== this.camera;
    if (camera.zoom !== this.camera.zoom) this.chosenZoom = camera.zoom;
    const { width, height } = this.drawing?.bounds ?? this.size;
    const view = viewOf(camera, this.size);
    const [reachX, reachY] = [0.45 * view.width, 0.45 * view.height];
    const x = clamp(camera.x, -reachX, width + reachX);
    this.camera = { x, y: clamp(camera.y, -reachY, height + reachY), zoom: camera.zoom };
    this.gestures.sync(this.leastZoom());
    this.animation ||= requestAnimationFrame(() => {
      this.animation = 0;
      this.paint();
      clearTimeout(this.rest);
      this.rest = setTimeout(() => this.sendReport(), REST);
    });
  }

  /** Paint now, and say so. */
  private refresh(): void {
    const { drawing, size } = this;
    if (!drawing || this.pending || size.width === 0 || size.height === 0) return;
    for (const action of this.steering.splice(0)) action(drawing);
    this.gestures.sync(this.leastZoom());
    this.paint();
    this.sendReport();
  }

  private paint(): void {
    const picture = this.picture();
    const { width, height } = this.size;
    if (!picture || !this.shown || width === 0 || height === 0) return;
    const sides = sidesOf(this.shown.mode);
    this.panes = sides.map((side, index) => {
      const canvas = this.canvases[index + 2 - sides.length];
      const painter = CanvasPainter.on(canvas, width, height, devicePixelRatio);
      Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
      return paintPane(painter, picture, side, this.view(), { x: 0, y: 0, width, height });
    });
    this.minimap.paint(picture, this.view(), this.size);
  }

  private sendReport(): void {
    const { shown, drawing, camera, isChosen } = this;
    if (!shown || !drawing || this.pending) return;
    this.report({
      shown,
      drawing,
      camera,
      isChosen,
      nodes: listNodes(this.panes, this.size.width),
    });
  }
}
