import { expect, test } from "vitest";
import { partsOf, sharedWords } from "./clipping";

/** What is left when all the shared parts are cut. */
function shortest(names: string[]): string[] {
  const shared = sharedWords(names);
  return names.map((name) =>
    partsOf(name, shared)
      .map(({ text, kind }) => (kind === "shared" ? "…" : text))
      .join(""),
  );
}

test("stages keep their number and their own words", () => {
  const ends = ["CheckInput", "InferShape", "ProcessAipp"];
  expect(shortest(ends.map((end, index) => `${index + 9} PrepareAfter${end}`))).toEqual([
    "9…CheckInput",
    "10…InferShape",
    "11…ProcessAipp",
  ]);
});

test("nodes keep their layer and their end", () => {
  const names = [0, 1, 11].map((layer) => `/vit/encoder/layer.${layer}/attention/Reshape_2`);
  expect(shortest(names)).toEqual(["….0…/Reshape_2", "….1…/Reshape_2", "….11…/Reshape_2"]);
});

test.each(["", "a", "//", "卷积 1/é́😀x", "NCHW2NC1HWC0__", "x".repeat(99), "ǅʰ\n1"])(
  "no letter of %j is lost",
  (name) => {
    expect(
      partsOf(name)
        .map(({ text }) => text)
        .join(""),
    ).toBe(name);
  },
);
