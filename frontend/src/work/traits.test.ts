import { expect, test } from "vitest";
import type { RunInfo } from "../api/client";
import { describeRun } from "./traits";

const PASSES = ["infer", "select", "insert", "cse", "merge", "cse", "bind"];
const PIPELINES = [{ name: "ge", passes: PASSES }];

function run(changes: Partial<RunInfo["settings"]>, parent: string | null = null) {
  const settings = {
    ...{ pipeline: "ge", passes: PASSES, target: "a310", precision: "keep" as const },
    ...{ shapes: {}, pins: {}, supports: {}, atc: {} },
    ...{ verify_each: false, numerics: null, fork: null },
    ...changes,
  };
  return { id: parent ? "child" : "first", parent, settings };
}

test.each([
  [{}, "ge · a310 · keep"],
  [{ shapes: { x: [1, -1] } }, "ge · a310 · keep · x 1,?"],
  [{ pipeline: null, passes: PASSES.toSpliced(3, 1) }, "ge · a310 · keep · without cse"],
  [{ pipeline: null, passes: ["cse", "bind"] }, "cse, bind · a310 · keep"],
])("a run with %j", (changes, text) => {
  expect(describeRun(run(changes), [run({})], PIPELINES)).toBe(text);
});

test.each([
  [{}, "no change"],
  [{ target: "a910" }, "a910"],
  [{ pins: { a: { format: "ND" }, b: { dtype: "float32" } } }, "b pinned to float32"],
  [{ pins: { a: { format: "NZ" } } }, "a pinned to NZ"],
  [{ pins: {} }, "no a pinned to ND"],
  [{ passes: PASSES.with(4, "merge{lossy=true}") }, "with merge{lossy=true}"],
])("a what-if with %j names only its change", (changes, text) => {
  const pins = { a: { format: "ND" } };
  const child = run({ pins, ...changes }, "first");
  expect(describeRun(child, [child, run({ pins })], PIPELINES)).toBe(`what if: ${text}`);
});
