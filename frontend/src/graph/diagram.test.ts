import { expect, test } from "vitest";
import type { Node } from "./model";
import { type Plan, planDiagram } from "./plan";
import { node, OPS, planOf } from "./samples.testing";
import { DEFAULT_OPTIONS } from "./view";
import { lineText, weightLine } from "./wording";

const boxes = (plan: Plan) => plan.boxes.map((box) => box.block?.path ?? box.entry.id);
const links = (plan: Plan) =>
  plan.links.map(({ from, to }) => `${from.box.entry.id}>${to.box.entry.id}`);
const conv = [node(0, "Data"), node(1, "Const"), node(2, "Conv", [0, 1])];

test("weights fold, unfold and hide", () => {
  expect(boxes(planOf(conv))).toEqual([0, 2]);
  expect(planOf(conv).boxOf.get(1)?.entry.id).toBe(2);
  expect(links(planOf(conv, { weights: "unfolded" }))).toEqual(["0>2", "1>2"]);
  expect(planOf(conv, { weights: "hidden" }).boxOf.get(1)).toBeUndefined();
});

test("a weight keeps its box if a conversion reads it at any step, or if nothing does", () => {
  const step = { put: [node(3, "TransData", [1]), node(2, "Conv", [0, 3])], removed: [] };
  expect(boxes(planOf(conv, {}, [step]))).toEqual([0, 1, 2, 3]);
  expect(boxes(planOf([node(0, "Const")]))).toEqual([0]);
});

const blank = (id: number, op: string, ...sources: number[]): Node => ({
  ...node(id, op, [], { outputs: [{}] }),
  inputs: sources.map((source) => ({ source: [source, 0], port: {} })),
});
const made = [
  node(0, "Data"),
  node(1, "Const", [], { constant: { value: [64] } }),
  blank(2, "ConstantOfShape", 1),
  blank(3, "Unsqueeze", 2),
  blank(4, "Add", 0, 3),
];

test("a weight that is filled and reshaped folds too, and its row says how", () => {
  const plan = planOf(made);
  expect(boxes(plan)).toEqual([0, 4]);
  expect([1, 2, 3].map((id) => plan.boxOf.get(id)?.entry.id)).toEqual([4, 4, 4]);
  const [{ from }] = plan.boxes[1].folded;
  expect(lineText(weightLine(from, from.node, {}))).toBe("Unsqueeze(ConstantOfShape([64]))");
});

test("such a weight keeps its boxes if a step touches it, or if two nodes read it", () => {
  expect(boxes(planOf(made, {}, [{ put: [{ ...made[2] }], removed: [] }]))).toEqual([0, 2, 3, 4]);
  expect(boxes(planOf([...made, blank(5, "Relu", 3)]))).toEqual([0, 3, 4, 5]);
});

test("control edges can be hidden", () => {
  const nodes = [node(0, "Data"), node(1, "Relu", [], { after: [0] })];
  expect(links(planOf(nodes))).toEqual(["0>1"]);
  expect(links(planOf(nodes, { controlEdges: false }))).toEqual([]);
});

test("with plumbing hidden, an edge runs from the producer of the element that is picked", () => {
  const nodes = [
    node(0, "Data"),
    node(1, "Data"),
    node(2, "MakeTuple", [0, 1]),
    node(3, "TupleGetItem", [2], { attrs: { index: 1 } }),
    node(4, "Relu", [3]),
  ];
  expect(links(planOf(nodes, { plumbing: false }))).toEqual(["1>4"]);
});

test("a focus stops at a hub, and counts what lies beyond", () => {
  const readers = Array.from({ length: 30 }, (_, at) => node(at + 1, "Relu", [0]));
  const nodes = [node(0, "Data"), ...readers, node(31, "Relu", [1])];
  const plan = planOf(nodes, { focus: { ids: [1], radius: 3 } });
  expect(boxes(plan)).toEqual([0, 1, 31]);
  expect(plan.boxes[0].beyond).toBe(29);
  expect(boxes(planOf(nodes, { focus: { ids: [0], radius: 1 } }))).toHaveLength(31);
});

test("what a subgraph reads from outside is an input of its holder, and a stub inside", () => {
  const owner = [1, 0] as const;
  const holder = node(1, "If", [], { subgraphs: ["then"] });
  const nodes = [node(0, "Data"), holder, node(2, "Relu", [0], { owner })];
  expect(links(planOf(nodes))).toEqual(["0>1"]);
  const inside = planDiagram({ nodes, steps: [], owner, ops: OPS }, DEFAULT_OPTIONS, false);
  expect(inside.boxes.map((box) => box.kind)).toEqual(["node", "outside"]);
  expect(links(inside)).toEqual(["0>2"]);
});
