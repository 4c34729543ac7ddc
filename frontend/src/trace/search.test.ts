import { expect, test } from "vitest";
import { passingNodes, search } from "./search";

const packed = {
  dtype: "float32",
  shape: [1, 3, 8, 8],
  device: { dtype: "float16", format: "NC1HWC0" },
};
const NODES = [
  { id: 0, name: "conv_input", op: "Data", outputs: [{ dtype: "float32", shape: [1, 3, 8, 8] }] },
  { id: 1, name: "/stem/n1", op: "Conv", outputs: [packed] },
  { id: 2, name: "conv", op: "Relu", scope: "head", outputs: [{ dtype: "int32", shape: [2] }] },
  { id: 3, name: "卷积:0", op: "Fused", original_names: ["bn7"] },
  { id: 4, name: "end", op: "NetOutput", attrs: { names: ["logits"] } },
];

test.each([
  ["conv", [2, 1, 0]],
  ["op:CONV", [1]],
  ["format:nc1hwc0", [1]],
  ["NCHW", [0]],
  ["fp16", [1]],
  ["dtype:i32", [2]],
  ["scope:stem", [1]],
  ["conv head", [2]],
  ["卷积:0", [3]],
  ["bn7", [3]],
  ["c1hw", [1]],
  ["logits", [4]],
  ["tensor:bn7_out", [3]],
  ['op:"con"', []],
  ['op:"Conv"', [1]],
  ['"conv"', [1, 2]],
  ["constructor:x", []],
  [" ", []],
])("%s", (query, ids) => {
  expect(search(NODES, query, new Map([["bn7", ["bn7_output_0"]]])).map(({ id }) => id)).toEqual(
    ids,
  );
});

test("a node that comes and goes is found where it is added, and one that only goes before that", () => {
  const steps = [
    { index: 4, edits: [{ kind: "add", node: NODES[1] } as const] },
    { index: 9, edits: [1, 2].map((id) => ({ kind: "remove", node: { ...NODES[id] } }) as const) },
  ];
  expect([...passingNodes(steps)].map(([{ id }, step]) => [id, step])).toEqual([
    [1, 4],
    [2, 8],
  ]);
});
