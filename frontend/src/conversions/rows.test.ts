import { expect, test } from "vitest";
import type { Conversion, Culprit } from "./requests";
import { linesOf, type Order } from "./rows";

const conversions = [
  { node: "t10", culprit: "b", step: 3 },
  { node: "t2", culprit: "a", step: 1 },
  { node: "t1", culprit: "b", step: 2 },
] as Conversion[];
const culprits = [{ node: "b" }, { node: "a" }] as Culprit[];

function listed(by: Order["by"], isReversed: boolean, isGrouped: boolean): string {
  return linesOf({ conversions, culprits }, { by, isReversed }, isGrouped)
    .map((line) => ("row" in line ? line.row.node : `${line.culprit.node}:`))
    .join(" ");
}

test("a flat list keeps the server's order for cost, and reads numbers in names", () => {
  expect(listed("cost", false, false)).toBe("t10 t2 t1");
  expect(listed("name", false, false)).toBe("t1 t2 t10");
  expect(listed("step", true, false)).toBe("t10 t1 t2");
});

test("groups are sorted as their rows are", () => {
  expect(listed("cost", false, true)).toBe("b: t10 t1 a: t2");
  expect(listed("cost", true, true)).toBe("a: t2 b: t1 t10");
  expect(listed("name", false, true)).toBe("a: t2 b: t1 t10");
  expect(listed("step", true, true)).toBe("b: t10 t1 a: t2");
});
