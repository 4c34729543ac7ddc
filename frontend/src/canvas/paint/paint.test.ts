import { describe, expect, test } from "vitest";
import type { Node } from "../../graph/model";
import { planDiagram } from "../../graph/plan";
import {
  closing,
  framesOf,
  node,
  OPS,
  PACKED,
  planOf,
  randomPass,
} from "../../graph/samples.testing";
import { type Font, textWidth } from "../../graph/text";
import { DEFAULT_OPTIONS, type Frame, stillFrame, type ViewOptions } from "../../graph/view";
import { layOut } from "../../layout/layout";
import { Drawing } from "../drawing/drawing";
import { contains, grown, overlaps, type Points, type Rect, segmentsOf } from "../drawing/geometry";
import type { Painter, Stroke } from "../painters/painter";
import { paintPane } from "./paint";
import { formatColor, heatColor, PALETTES } from "./palette";
import type { Pane, Picture } from "./pane";

const palette = PALETTES.light;
const SEEDS = 12;

/** Keeps what is painted outside any node, and each node's outline, fills and words. */
class Recorder implements Painter {
  readonly nodes = new Map<string, { rect?: Rect; fills: string[]; words: [string, Rect][] }>();
  readonly labels: [string, Rect][] = [];
  readonly strokes: [Points, Stroke][] = [];
  warnings = 0;
  private current: ReturnType<Recorder["nodes"]["get"]>;

  box(rect: Rect, _radius: number, fill: string | undefined) {
    if (!this.current) return;
    this.current.rect ??= rect;
    if (fill) this.current.fills.push(fill);
  }
  lines(paths: readonly Points[], stroke: Stroke) {
    if (this.current || stroke.color === palette.background) return;
    for (const points of paths) this.strokes.push([points, stroke]);
  }
  polygon(_points: Points, fill: string) {
    if (fill === palette.warning) this.warnings++;
  }
  text(text: string, x: number, y: number, font: Font, _color: string, centred = false) {
    const [width, height] = [textWidth(text, font), 0.9 * font.size];
    const rect = { x: centred ? x - width / 2 : x, y: y - height / 2, width, height };
    (this.current?.words ?? this.labels).push([text, rect]);
  }
  named(name: string, paint: () => void) {
    this.current = { fills: [], words: [] };
    paint();
    if (this.current.rect) this.nodes.set(name, this.current);
    this.current = undefined;
  }
  window(_view: Rect, _onto: Rect, paint: () => void) {
    paint();
  }

  faults(): string[] {
    const boxes = [...this.nodes].map(([name, { rect }]) => [name, rect] as [string, Rect]);
    const things = [...boxes, ...this.labels];
    const pieces = this.strokes.flatMap(([points]) => segmentsOf(points));
    return things.flatMap(([name, rect], at) => [
      ...things.slice(0, at).flatMap(([other, r]) => (overlaps(rect, r) ? `${name}/${other}` : [])),
      ...(pieces.some((piece) => overlaps(piece, rect)) ? [`a line through ${name}`] : []),
    ]);
  }
}

function paint(drawing: Drawing, frame: Frame, side: Pane["side"], more: Partial<Picture> = {}) {
  const recorder = new Recorder();
  const view = grown(drawing.bounds, 16);
  paintPane(recorder, { drawing, frame, palette, ...more }, side, view, view);
  return recorder;
}

function drawingOf(nodes: Node[], options: Partial<ViewOptions> = {}) {
  const plan = planOf(nodes, options);
  return new Drawing(plan, layOut(plan.input));
}

const still = (nodes: Node[], more: Partial<Picture> = {}) =>
  paint(drawingOf(nodes), stillFrame(nodes), "after", more);
const texts = (words: [string, Rect][] = []) => words.map(([text]) => text);

describe.each<[string, Partial<ViewOptions>, Pane["side"]]>([
  ["the usual view", {}, "after"],
  ["unfolded weights", { weights: "unfolded" }, "before"],
  ["an overlay", {}, "both"],
  ["closed blocks", { ...closing("block1", "block3"), controlEdges: false }, "after"],
])("random passes in %s", (_, options, side) => {
  test("nothing overlaps, is struck through or moves", () => {
    for (let seed = 0; seed < SEEDS; seed++) {
      const { nodes, steps } = randomPass(seed);
      const source = { nodes, steps, owner: null, ops: OPS };
      const plan = planDiagram(source, { ...DEFAULT_OPTIONS, ...options }, side === "both");
      const drawing = new Drawing(plan, layOut(plan.input));
      const places = new Map<string, Rect | undefined>();
      for (const frame of framesOf(nodes, steps)) {
        const painted = paint(drawing, frame, side);
        expect(painted.faults(), `seed ${seed}`).toEqual([]);
        for (const [name, { rect }] of painted.nodes) {
          if (places.has(name)) expect(rect).toEqual(places.get(name));
          places.set(name, rect);
        }
      }
    }
  });
});

test("at every step of random passes, a line joins each producer to each of its consumers", () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const { nodes, steps } = randomPass(seed);
    const plan = planOf(nodes, { weights: "unfolded" }, steps);
    const drawing = new Drawing(plan, layOut(plan.input));
    for (const frame of framesOf(nodes, steps)) {
      const painted = paint(drawing, { ...frame, before: frame.after }, "after");
      const nameAt = (x: number, y: number) =>
        [...painted.nodes].find(([, { rect }]) =>
          contains(rect as Rect, { x, y, width: 0, height: 0 }),
        )?.[0];
      const drawn = painted.strokes
        .map(([p]) => [nameAt(p[0], p[1]), nameAt(p[p.length - 2], p[p.length - 1] + 5)])
        .filter(([from]) => from !== undefined);
      const wanted = plan.boxes
        .flatMap((box) => frame.after(box.entry.id) ?? [])
        .flatMap(({ name, inputs = [], after = [] }) =>
          [...inputs.map(({ source }) => source?.[0] ?? -1), ...after].map((id) => [
            frame.after(id)?.name,
            name,
          ]),
        );
      expect(new Set(drawn.map(String)), `seed ${seed}`).toEqual(new Set(wanted.map(String)));
    }
  }
});

test("an edge is labelled once, and coloured by its format", () => {
  const painted = still([node(0, "Data"), node(1, "Relu", [0])]);
  expect(texts(painted.labels)).toEqual(["NCHW", "f32", "1×3×8×8"]);
  expect(painted.strokes.map(([, { color }]) => color)).toEqual([formatColor("NCHW", "light")]);
  expect(painted.warnings).toBe(0);
});

test("an edge whose ends disagree shows both, and a warning", () => {
  const conv = node(1, "Conv", [], { inputs: [{ source: [0, 0], port: PACKED }] });
  const painted = still([node(0, "Data"), conv]);
  const downward = painted.labels.sort(([, a], [, b]) => a.y - b.y);
  expect(texts(downward)).toEqual(["NCHW", "f32", "1×3×8×8", "NC1HWC0", "f16", "1×1×8×8×16"]);
  expect(painted.warnings).toBe(1);
});

test("an edge that only its consumer describes is labelled, with no warning", () => {
  const painted = still([node(0, "Data", [], { outputs: [] }), node(1, "Relu", [0])]);
  expect(texts(painted.labels)).toEqual(["NCHW", "f32", "1×3×8×8"]);
  expect(painted.warnings).toBe(0);
});

test("a conversion says what it turns into what", () => {
  const painted = still([node(0, "Data"), node(1, "TransData", [0], { outputs: [PACKED] })]);
  expect(texts(painted.nodes.get("n1")?.words).join(" ")).toBe("TransData NCHW f32 → NC1HWC0 f16");
});

test("a node's words stay inside it and apart", () => {
  const weights = [1, 2, 2, 3].map((value, at) =>
    node(at + 1, "Const", [], { constant: { value } }),
  );
  const reader = node(5, "算".repeat(90), [0, 1, 2, 3, 4], { name: "long/".repeat(900) });
  const { rect, words = [] } =
    still([node(0, "Data"), ...weights, reader]).nodes.get(reader.name) ?? {};
  expect(texts(words)).toContain("2–3");
  for (const [at, [text, place]] of words.entries()) {
    expect(contains(rect as Rect, place), text).toBe(true);
    expect(words.slice(0, at).filter(([, other]) => overlaps(other, place))).toEqual([]);
  }
});

test("a folded weight unfolds at the step that touches it", () => {
  const nodes = [node(0, "Data"), node(1, "Const"), node(2, "Conv", [0, 1])];
  const steps = [nodes[0], nodes[1]].map((each) => ({ put: [{ ...each }], removed: [] }));
  const plan = planOf(nodes, {}, steps);
  const drawing = new Drawing(plan, layOut(plan.input));
  const shows = (frame: Frame) =>
    texts(paint(drawing, frame, "after").nodes.get("n2")?.words).includes("n1");
  expect(framesOf(nodes, steps).map(shows)).toEqual([false, true]);
});

test("heat colours a node by its share of the largest, and gives its value", () => {
  const nodes = [node(0, "Data"), node(1, "Relu", [0]), node(2, "Relu", [1])];
  const values = new Map([
    [1, 2],
    [2, 8],
  ]);
  const painted = still(nodes, {
    heat: { title: "Time", values, largest: 8, format: (value) => `${value} µs` },
  });
  expect(painted.nodes.get("n1")?.fills).toContain(heatColor(palette, 0.25));
  expect(painted.nodes.get("n2")?.fills).toContain(heatColor(palette, 1));
  const [text, place] = painted.nodes.get("n1")?.words.find(([word]) => word.endsWith("µs")) ?? [];
  expect(text).toBe("2 µs");
  const pieces = painted.strokes.flatMap(([points]) => segmentsOf(points));
  const others = [...pieces, ...painted.labels.map(([, rect]) => rect)];
  expect(others.filter((other) => overlaps(other, place as Rect))).toEqual([]);
});

test("a closed block gives the count and cost of its conversions, at every zoom", () => {
  const nodes = [
    node(0, "Data"),
    node(1, "TransData", [0]),
    node(2, "Conv", [1], { scope: "stem" }),
    node(3, "Relu", [2], { scope: "stem/act" }),
  ];
  const drawing = drawingOf(nodes, closing("stem"));
  const painted = paint(drawing, stillFrame(nodes), "after");
  // 192 floats are read, and as many written.
  const cost = "1 conversion · 1.5 KiB";
  expect(texts(painted.nodes.get("stem")?.words)).toEqual(["stem", cost]);
  for (const zoom of [0.5, 0.3, 0.1, 0.01]) {
    const [recorder, view] = [new Recorder(), grown(drawing.bounds, 16)];
    const picture = { drawing, frame: stillFrame(nodes), palette };
    paintPane(recorder, picture, "after", view, { ...view, width: zoom * view.width });
    const words = [...recorder.labels, ...(recorder.nodes.get("stem")?.words ?? [])];
    expect(texts(words).join(), `zoom ${zoom}`).toContain(cost);
  }
});

test("a frame paints no more of a long graph than of a short one", () => {
  const paintedOf = (length: number) => {
    const nodes = Array.from({ length }, (_, id) =>
      id === 0 ? node(id, "Data") : node(id, "Add", [id - 1, 0]),
    );
    const recorder = new Recorder();
    const view = { x: 0, y: 5000, width: 1000, height: 800 };
    const picture = { drawing: drawingOf(nodes), frame: stillFrame(nodes), palette };
    paintPane(recorder, picture, "after", view, view);
    return [recorder.nodes.size, recorder.strokes.length];
  };
  expect(paintedOf(5000)).toEqual(paintedOf(200));
});

test("the title of an open block covers no label of an edge", () => {
  const chain = [node(0, "Data", [], { outputs: [PACKED] })];
  for (const id of [1, 2]) chain.push(node(id, "Relu", [id - 1], { scope: "a_rather_long_name" }));
  const blocks = { start: "closed", toggled: ["a_rather_long_name"], revealed: [] } as const;
  const more = [3, 4, 5, 6].map((id) => node(id, "Relu", [id - 1], { scope: `other${id % 2}` }));
  const nodes = [...chain, ...more];
  const drawing = drawingOf(nodes, { blocks });
  const [recorder, view] = [new Recorder(), grown(drawing.bounds, 200)];
  paintPane(recorder, { drawing, frame: stillFrame(nodes), palette }, "after", view, view);
  const isTitle = ([text]: [string, Rect]) => text.startsWith("▾");
  const [, title] = recorder.labels.find(isTitle) as [string, Rect];
  expect(texts(recorder.labels.filter(([, rect]) => overlaps(rect, title)))).toHaveLength(1);
});
