import { expect, test } from "vitest";
import { planDiagram } from "../graph/plan";
import { node, OPS, planOf, randomPass } from "../graph/samples.testing";
import { DEFAULT_OPTIONS } from "../graph/view";
import { layOut } from "./layout";
import { Sequence } from "./sequence";

test("the same input gives the same layout", () => {
  const { nodes, steps } = randomPass(3);
  expect(layOut(planOf(nodes, {}, steps).input)).toEqual(layOut(planOf(nodes, {}, steps).input));
});

test("a main chain is straight, with or without the conversion that a pass puts into it", () => {
  const nodes = [
    node(0, "Data"),
    node(1, "Conv", [0]),
    node(2, "Relu", [1]),
    node(3, "Add", [0, 2]),
  ];
  const step = { put: [node(4, "TransData", [1]), node(2, "Relu", [4])], removed: [] };
  const plan = planOf(nodes, {}, [step]);
  const { slotX } = layOut(plan.input);
  const chain = plan.links.filter(({ wires: [{ from, to }] }) => from.id > 0 || to.id === 1);
  expect(new Set(chain.flatMap(({ from, to }) => [slotX[from.index], slotX[to.index]])).size).toBe(
    1,
  );
});

test("a fused chain stands where the chain stood, or level with it in an overlay", () => {
  const ids = Array.from({ length: 20 }, (_, at) => at + 1);
  const chain = ids.map((id) => node(id, id % 2 ? "Conv" : "Relu", [id - 1]));
  const nodes = [node(0, "Data"), ...chain, node(21, "NetOutput", [20])];
  const convs = ids.filter((id) => id % 2);
  for (const named of [true, false]) {
    const fused = convs.map((id) =>
      node(100 + id, "Conv", [id > 1 ? 98 + id : 0], {
        original_names: named ? [`n${id}`, `n${id + 1}`] : [],
      }),
    );
    const steps = [{ put: [...fused, node(21, "NetOutput", [119])], removed: ids }];
    for (const overlay of [false, true]) {
      const plan = planDiagram({ nodes, steps, owner: null, ops: OPS }, DEFAULT_OPTIONS, overlay);
      const { x, y } = layOut(plan.input);
      const spot = (id: number) => {
        const place = plan.places.ofBox[plan.boxOf.get(id)?.index ?? -1];
        return overlay ? y[place] : [x[place], y[place]];
      };
      expect(convs.map((id) => spot(100 + id))).toEqual(convs.map(spot));
    }
  }
});

test("a tensor that every layer reads takes one trunk, however many layers there are", () => {
  const widthOf = (length: number) => {
    const layers = Array.from({ length }, (_, at) => node(at + 1, "Add", [at, 0]));
    return layOut(planOf([node(0, "Data"), ...layers]).input).totalWidth;
  };
  expect(widthOf(3000)).toBe(widthOf(30));
});

test("an unfolded weight sits just above its consumer", () => {
  const chain = [1, 2, 3].map((id) => node(id, "Relu", [id - 1]));
  const nodes = [node(0, "Data"), ...chain, node(4, "Const"), node(5, "Conv", [3, 4])];
  const { y } = layOut(planOf(nodes, { weights: "unfolded" }).input);
  expect(y[4]).toBe(y[3]);
});

test("a weight with its conversions stays beside its reader, however many readers follow", () => {
  const widthOf = (length: number) => {
    const layers = Array.from({ length }, (_, at) => 4 * at).flatMap((id) => [
      node(id + 1, "Const"),
      node(id + 2, "TransData", [id + 1]),
      node(id + 3, "TransData", [id + 2]),
      node(id + 4, "Conv", [id, id + 3]),
    ]);
    // A longer branch beside them must not squeeze them together.
    const branch = Array.from({ length: 200 }, (_, at) => node(1000 + at, "Relu", [999 + at]));
    const nodes = [node(0, "Data"), ...layers, node(999, "Data"), ...branch];
    return layOut(planOf([...nodes, node(2000, "Add", [4 * length, 1199])]).input).totalWidth;
  };
  expect(widthOf(40)).toBeLessThan(1.05 * widthOf(4));
});

test("a crowd of inputs drops straight into a widened node", () => {
  const ids = Array.from({ length: 200 }, (_, id) => id);
  const { input } = planOf([...ids.map((id) => node(id, "Data")), node(200, "Add", ids)]);
  const { slotX } = layOut(input);
  const xs = (slots: Int32Array) => [...slots].map((slot) => slotX[slot]);
  expect(xs(input.linkTo)).toEqual(xs(input.linkFrom));
});

test("a sequence's keys keep its order when all insertions fall on one spot", () => {
  const sequence = new Sequence(5000);
  sequence.insertBefore(0, sequence.end);
  for (let member = 1; member < 5000; member++) sequence.insertAfter(member, 0);
  const members = sequence.toArray();
  expect(members.slice(0, 3)).toEqual([0, 4999, 4998]);
  const keys = members.map((member) => sequence.key[member]);
  expect(keys.every((key, at) => at === 0 || keys[at - 1] < key)).toBe(true);
});
