/** Lays scenes out, and keeps the last few, so that crossing the border of a pass need not wait. */

import { sameRef } from "../../graph/model";
import { planScene } from "../../graph/plan";
import type { SceneSource, ViewOptions } from "../../graph/view";
import { LayoutClient } from "../../layout/client";
import { Drawing } from "./drawing";

/** All that decides a layout. */
export interface Subject {
  readonly source: SceneSource;
  readonly options: ViewOptions;
  readonly overlay: boolean;
}

interface Job {
  readonly subject: Subject;
  done?: (drawing: Drawing) => void;
}

/** The pass in view, and the one on either side. */
const KEPT = 3;
/** Time for a finished drawing to reach the screen before the next is planned. */
const PAINT_MS = 200;

export function isSameSubject(a: Subject, b: Subject): boolean {
  const [one, other] = [a.source, b.source];
  const isSameGraph = one.nodes === other.nodes && one.steps === other.steps;
  return (
    isSameGraph &&
    sameRef(one.owner, other.owner) &&
    a.options === b.options &&
    a.overlay === b.overlay
  );
}

export class Drawings {
  private readonly client = new LayoutClient();
  /** The one used last comes first. */
  private kept: { subject: Subject; drawing: Drawing }[] = [];
  private job: Job | undefined;
  /** What to prepare once the job is done. */
  private ahead: Subject | undefined;

  /** Only the latest request is answered, at once if it can be. */
  request(subject: Subject, done: (drawing: Drawing) => void): void {
    if (this.job) this.job.done = undefined;
    this.ahead = undefined;
    const known = this.find(subject);
    if (known) {
      this.kept = [known, ...this.kept.filter((each) => each !== known)];
      done(known.drawing);
    } else if (this.job && isSameSubject(this.job.subject, subject)) this.job.done = done;
    else this.start({ subject, done });
  }

  /** Lay out what may be asked for next, after whatever is being laid out now. */
  prepare(subject: Subject): void {
    this.ahead = this.job && subject;
    if (!this.job && !this.find(subject)) this.start({ subject });
  }

  dispose(): void {
    this.ahead = undefined;
    this.client.dispose();
  }

  private find(subject: Subject) {
    return this.kept.find((each) => isSameSubject(each.subject, subject));
  }

  private start(job: Job): void {
    const { subject } = job;
    const plan = planScene(subject.source, subject.options, subject.overlay);
    this.job = job;
    this.client.request(plan.input, (layout) => {
      const drawing = new Drawing(plan, layout);
      this.job = undefined;
      this.kept = [{ subject, drawing }, ...this.kept].slice(0, KEPT);
      job.done?.(drawing);
      if (this.ahead) setTimeout(() => this.ahead && this.prepare(this.ahead), PAINT_MS);
    });
  }
}
