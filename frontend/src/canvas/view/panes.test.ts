/**
 * Both panes show the same part of the model, at every step and over ranges of real traces.
 * `tests/drawing/test_panes.py` records the traces and names their folder in PASSLENS_TRACES.
 */

import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { Box } from "../../graph/diagram";
import type { OpTable, Snapshot } from "../../graph/model";
import { planDiagram } from "../../graph/plan";
import { layOut } from "../../layout/layout";
import { type Scene, sceneOf } from "../../state/scene";
import { ALL_OPEN, DEFAULT_VIEW, type View } from "../../state/view";
import { lastStep } from "../../trace/passes";
import type { Step, Summary } from "../../trace/records";
import type { TraceSource } from "../../trace/source";
import { Trace } from "../../trace/trace";
import { Drawing } from "../drawing/drawing";
import { centreOf, overlaps, type Rect, segmentsOf } from "../drawing/geometry";
import { paintPane } from "../paint/paint";
import { PALETTES } from "../paint/palette";
import type { Side } from "../paint/pane";
import type { Painter } from "../painters/painter";
import { type Camera, viewOf } from "./camera";
import { following, usualZoom } from "./steering";

interface Recording {
  summary: Summary;
  first: Snapshot;
  steps: Step[];
  ops: OpTable;
}

/** One of the two panes in a window of 1280 by 720. */
const size = { width: 345, height: 500 };
const folder = process.env.PASSLENS_TRACES;
const nothing = () => {};
const painter: Painter = {
  box: nothing,
  lines: nothing,
  polygon: nothing,
  text: nothing,
  named: (_, paint) => paint(),
  window: (_, __, paint) => paint(),
};

/** The page without its canvases. */
class Viewer {
  scene!: Scene;
  drawing!: Drawing;
  camera: Camera | undefined;
  private readonly trace: Trace;

  constructor(private readonly recording: Recording) {
    const source: Partial<TraceSource> = {
      snapshot: async () => recording.first,
      steps: async (offset, limit) => recording.steps.slice(offset, offset + limit),
      ops: async () => recording.ops,
    };
    this.trace = new Trace(source as TraceSource);
  }

  async show(changes: Partial<View> & { step: number; from?: number }): Promise<void> {
    const { summary, ops } = this.recording;
    if (!this.scene) await this.trace.load(summary, 0);
    const span = await this.trace.load(summary, changes.step);
    const step = changes.from ?? changes.step - 1;
    const table = step < span.from ? await this.trace.tableAt(summary, step) : undefined;
    const loaded = { span, baseline: { step, table }, ops };
    const last: Scene | undefined = this.scene;
    this.scene = sceneOf({ ...DEFAULT_VIEW, ...changes }, loaded, null, last ?? null);
    const { source, options, frame, subject } = this.scene;
    if (source !== last?.source || options !== last.options) {
      const plan = planDiagram(source, options, false);
      this.drawing = new Drawing(plan, layOut(plan.input));
      this.camera = undefined;
    }
    const aim = { size, zoom: usualZoom(size), current: this.camera };
    this.camera = following(this.drawing, frame, subject, aim);
  }

  /** What a pane draws within a view. */
  hits(side: Side, view: Rect) {
    const picture = { drawing: this.drawing, frame: this.scene.frame, palette: PALETTES.light };
    return paintPane(painter, picture, side, view, view).hits.filter(({ shape }) =>
      (Array.isArray(shape) ? segmentsOf(shape) : [shape]).some((part) => overlaps(part, view)),
    );
  }

  /** The nodes that the change in view adds or removes, and that are not on the screen. */
  unseen(): string[] {
    const { frame, subject } = this.scene;
    return (["before", "after"] as const).flatMap((side) => {
      const hits = this.camera ? this.hits(side, viewOf(this.camera, size)) : [];
      const seen = new Set(hits.map(({ target }) => target.kind === "node" && target.id));
      const own = subject.filter((id) => frame[side === "after" ? "added" : "removed"].has(id));
      return own.filter((id) => !seen.has(id)).map((id) => `${frame[side](id)?.name}`);
    });
  }

  around(box: Box): Rect {
    const [x, y] = centreOf(this.drawing.rectOf(box));
    return viewOf({ x, y, zoom: usualZoom(size) }, size);
  }

  /** The ops that one pane can show while the other shows neither a node nor an edge. */
  alone(): string[] {
    const { frame } = this.scene;
    return [...frame.added, ...frame.removed].flatMap((id) => {
      const box = this.drawing.plan.boxOf.get(id);
      // A node that is joined to nothing on the other side has no place there but its outline.
      if (box?.entry.id !== id || box.entry.isWeight || box.outputs.length === 0) return [];
      const other = frame.added.has(id) ? "before" : "after";
      return this.hits(other, this.around(box)).length > 0 ? [] : box.entry.node.name;
    });
  }

  /** The ops that the step's record says are replaced, if no replacement stands where one stood. */
  displaced(): string[] {
    const { frame, record } = this.scene;
    const { boxOf } = this.drawing.plan;
    const replaced = new Map<number, Box[]>();
    for (const edit of record?.edits ?? []) {
      const box = edit.kind === "remove" && boxOf.get(edit.node.id);
      if (!box || box.entry.isWeight || box.entry.id !== edit.node.id) continue;
      for (const id of edit.replaced_by ?? []) replaced.set(id, [...(replaced.get(id) ?? []), box]);
    }
    return [...replaced].flatMap(([id, olds]) => {
      const box = boxOf.get(id);
      if (!frame.added.has(id) || box?.entry.id !== id || box.entry.isWeight) return [];
      const isNear = (old: Box) => overlaps(this.drawing.rectOf(old), this.around(box));
      return olds.some(isNear) ? [] : box.entry.node.name;
    });
  }
}

if (!folder) test.skip("real traces come from tests/drawing/test_panes.py", nothing);

describe.each(folder ? readdirSync(folder) : [])("%s", (file) => {
  const recording: Recording = JSON.parse(readFileSync(`${folder}/${file}`, "utf-8"));
  const { steps, passes } = recording.summary;

  test("each step opens on what it adds and removes, with the same place in both panes", async () => {
    const viewer = new Viewer(recording);
    const faults = [];
    for (let step = 1; step <= steps; step++) {
      const { added, removed } = recording.steps[step - 1];
      if (added.length + removed.length === 0) continue;
      await viewer.show({ step });
      for (const check of ["unseen", "alone", "displaced"] as const) {
        const names = viewer[check]();
        if (names.length > 0) faults.push(`step ${step}, ${check}: ${names}`);
      }
    }
    expect(faults).toEqual([]);
  });

  test("the whole run and each whole pass show the same place in both panes", async () => {
    const viewer = new Viewer(recording);
    const ranges = passes.flatMap((pass) =>
      pass.steps > 1 ? { from: pass.first_step - 1, step: lastStep(pass) } : [],
    );
    const faults = [];
    for (const range of [...ranges, { from: 0, step: steps }]) {
      await viewer.show({ ...range, scopes: [ALL_OPEN] });
      const names = viewer.alone();
      if (names.length > 0) faults.push(`steps ${range.from} to ${range.step}: ${names}`);
    }
    expect(faults).toEqual([]);
  });

  test("going from change to change shows all that the whole run adds and removes", async () => {
    const viewer = new Viewer(recording);
    await viewer.show({ from: 0, step: steps });
    const { changes, frame } = viewer.scene;
    expect(changes.flat().length).toBe(frame.added.size + frame.removed.size + frame.changed.size);
    const faults = [];
    for (let change = 1; change <= changes.length; change++) {
      await viewer.show({ from: 0, step: steps, change });
      const names = viewer.unseen();
      if (names.length > 0) faults.push(`change ${change}: ${names}`);
    }
    expect(faults).toEqual([]);
  });
});
