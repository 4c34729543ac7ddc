import { expect, test } from "vitest";
import { node, planOf, randomPass } from "../graph/samples.testing";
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
