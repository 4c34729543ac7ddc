import { expect, test } from "vitest";
import { type BlockBox, contentsOf } from "./blockBoxes";
import { blockTreeOf } from "./blocks";
import { traffic } from "./conversions";
import type { Node } from "./model";
import type { Plan } from "./plan";
import { closing, framesOf, node, OPS, PLAIN, planOf, randomPass } from "./samples.testing";
import { costText, tallyOf } from "./tally";
import { type BlockOptions, type Frame, stillFrame } from "./view";

const LAYER = ["Conv", "Relu", "Conv", "Add"];

/** A stem and layers under `net`. Every Add also reads the input. */
function model(layers: string[][], scopeOf = (at: number) => `net/layers.${at}`): Node[] {
  const nodes = [node(0, "Data")];
  const add = (op: string, scope: string) => {
    const id = nodes.length;
    nodes.push(node(id, op, op === "Add" ? [id - 1, 0] : [id - 1], { scope }));
  };
  for (const op of ["Conv", "Relu"]) add(op, "net/stem");
  layers.forEach((ops, at) => {
    for (const op of ops) add(op, scopeOf(at));
  });
  add("NetOutput", "");
  return nodes;
}

const repeated = (count: number) => Array.from({ length: count }, () => LAYER);
const shown = (nodes: Node[], more: Partial<BlockOptions> = {}) =>
  planOf(nodes, { blocks: { start: "by size", toggled: [], revealed: [], ...more } });
const titles = (plan: Plan) => plan.boxes.flatMap((box) => box.block?.title ?? []);

test("a large model opens on its top-level blocks, with repeats shown once", () => {
  const plan = shown(model(repeated(30)));
  expect(titles(plan)).toEqual(["stem", "layers.0-29 ×30"]);
  expect(plan.links).toHaveLength(4);
  expect(titles(shown(model(repeated(3))))).toEqual([]);
  expect(titles(shown(model(repeated(3)), { start: "closed" }))).toEqual(["stem", "layers.0-2 ×3"]);
});

test("any one repeat opens in place", () => {
  const plan = shown(model(repeated(30)), { toggled: ["net/layers.7"] });
  expect(titles(plan)).toEqual(["stem", "layers.0-6 ×7", "layers.8-29 ×22"]);
  expect(plan.openBlocks.map(({ boxes }) => boxes.map((box) => box.entry.node.op))).toEqual([
    LAYER,
  ]);
});

test("numbered blocks with other ops are no repeats", () => {
  const layers = [...repeated(20), [...LAYER, "Conv"], ...repeated(2)];
  expect(titles(shown(model(layers)))).toEqual([
    "stem",
    "layers.0-19 ×20",
    "layers.20",
    "layers.21-22 ×2",
  ]);
});

test("no more is laid out for a deep model than for a shallow one", () => {
  const [few, many] = [30, 2000].map((count) => {
    const { input } = shown(model(repeated(count)), { revealed: ["net/layers.9"] });
    return [input.width.length, input.linkFrom.length];
  });
  expect(many).toEqual(few);
});

test("a huge model without scopes is cut into parts, which are not called repeats", () => {
  const nodes = model(repeated(2000), () => "");
  expect(titles(shown(nodes))).toEqual(["net", "part.0-39"]);
});

test("a conversion of unknown size never counts as free", () => {
  const dynamic = { ...PLAIN, shape: [-1, 3] };
  const cost = (...ports: (typeof PLAIN)[]) => {
    const casts = ports.map((port, at) => node(at + 1, "TransData", [at], { outputs: [port] }));
    const nodes = [node(0, "Data"), ...casts];
    const { root } = blockTreeOf({ nodes, steps: [], owner: null, ops: OPS });
    return costText(tallyOf([root], stillFrame(nodes), "after"));
  };
  expect(cost(dynamic)).toBe("1 conversion · size unknown");
  expect(cost({}, PLAIN)).toBe("2 conversions · over 1.5 KiB");
});

test("the counts that are kept from step to step are those of a fresh count", () => {
  for (let seed = 0; seed < 20; seed++) {
    const { nodes, steps } = randomPass(seed);
    const { root, union } = blockTreeOf({ nodes, steps, owner: null, ops: OPS });
    const frames = framesOf(nodes, steps);
    for (const frame of [...frames, ...frames.toReversed()]) {
      const alive = union.order.filter(({ id }) => frame.after(id));
      const moved = alive
        .filter((entry) => entry.isConversion && !entry.isWeight)
        .map(({ id }) => traffic(frame.after(id) as Node) ?? 0);
      expect(tallyOf([root], frame, "after")).toMatchObject({
        nodes: alive.length,
        conversions: moved.length,
        bytes: moved.reduce((sum, each) => sum + each, 0),
      });
    }
  }
});

test("a closed block lists its ops as they are on each side", () => {
  const nodes = model(repeated(2));
  const [conv, relu] = nodes.slice(1);
  const steps = [{ put: [{ ...conv, op: "ConvRelu" }], removed: [relu.id] }];
  const [box] = planOf(nodes, closing("net/stem"), steps).boxes.filter(({ block }) => block);
  const frame = framesOf(nodes, steps).at(-1) as Frame;
  expect(contentsOf(box.block as BlockBox, frame, "before")).toBe("1 Conv, 1 Relu");
  expect(contentsOf(box.block as BlockBox, frame, "after")).toBe("1 ConvRelu");
});
