/** Lays diagrams out, and keeps the last few, so that crossing the border of a pass need not wait. */

import { blockTreeOf } from "../../graph/blocks";
import { sameRef } from "../../graph/model";
import { planDiagram } from "../../graph/plan";
import { DEFAULT_OPTIONS, type DiagramSource, type ViewOptions } from "../../graph/view";
import { LayoutClient } from "../../layout/client";
import { layOut } from "../../layout/layout";
import { Drawing } from "./drawing";

/** All that decides a layout. */
export interface LayoutRequest {
  readonly source: DiagramSource;
  readonly options: ViewOptions;
  readonly overlay: boolean;
}

interface Job {
  readonly request: LayoutRequest;
  done?: (drawing: Drawing) => void;
}

/** The pass in view, and the one on either side. */
const KEPT = 3;
/** Time for a finished drawing to reach the screen before the next is planned. */
const PAINT_MS = 200;

export function isSameRequest(a: LayoutRequest, b: LayoutRequest): boolean {
  const [one, other] = [a.source, b.source];
  const isSameGraph = one.nodes === other.nodes && one.steps === other.steps;
  return (
    isSameGraph &&
    sameRef(one.owner, other.owner) &&
    a.options === b.options &&
    a.overlay === b.overlay
  );
}

/** The drawing with all blocks open, if only the model's size has closed them. */
export function expanded({ source, options, overlay }: LayoutRequest): Drawing | undefined {
  if (options.blocks.start !== "by size" || !blockTreeOf(source).isLarge) return undefined;
  const plan = planDiagram(source, { ...options, blocks: DEFAULT_OPTIONS.blocks }, overlay);
  return new Drawing(plan, layOut(plan.input));
}

export class Drawings {
  private readonly client = new LayoutClient();
  /** The one used last comes first. */
  private kept: { request: LayoutRequest; drawing: Drawing }[] = [];
  private job: Job | undefined;
  /** What to prepare once the job is done. */
  private ahead: LayoutRequest | undefined;

  /** Only the latest request is answered, at once if it can be. */
  request(request: LayoutRequest, done: (drawing: Drawing) => void): void {
    if (this.job) this.job.done = undefined;
    this.ahead = undefined;
    const known = this.find(request);
    if (known) {
      this.kept = [known, ...this.kept.filter((each) => each !== known)];
      done(known.drawing);
    } else if (this.job && isSameRequest(this.job.request, request)) this.job.done = done;
    else this.start({ request, done });
  }

  /** Lay out what may be asked for next, after whatever is being laid out now. */
  prepare(request: LayoutRequest): void {
    this.ahead = this.job && request;
    if (!this.job && !this.find(request)) this.start({ request });
  }

  dispose(): void {
    this.ahead = undefined;
    this.client.dispose();
  }

  private find(request: LayoutRequest) {
    return this.kept.find((each) => isSameRequest(each.request, request));
  }

  private start(job: Job): void {
    const { request } = job;
    const plan = planDiagram(request.source, request.options, request.overlay);
    this.job = job;
    this.client.request(plan.input, (layout) => {
      const drawing = new Drawing(plan, layout);
      this.job = undefined;
      this.kept = [{ request, drawing }, ...this.kept].slice(0, KEPT);
      job.done?.(drawing);
      if (this.ahead) setTimeout(() => this.ahead && this.prepare(this.ahead), PAINT_MS);
    });
  }
}
