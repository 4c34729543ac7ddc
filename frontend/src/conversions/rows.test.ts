import { expect, test } from "vitest";
import type { Conversion, Group } from "./requests";
import { linesOf, type Order } from "./rows";

const conversions = [
  { node: "t10", group: 0, step: 3 },
  { node: "t2", group: 1, step: 1 },
  { node: "t1", group: 0, step: 2 },
] as Conversion[];
const groups = [
  { pattern: "b", culprits: ["b"], nodes: ["t10", "t1"] },
  { pattern: "a", culprits: ["a"], nodes: ["t2"] },
] as Group[];

function listed(by: Order["by"], isReversed: boolean, isGrouped: boolean): string {
  return linesOf({ conversions, groups }, { by, isReversed }, isGrouped)
    .map((line) => ("row" in line ? line.row.node : `${line.group.pattern}:`))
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

test("repeats take one line until they are opened", () => {
  const repeats = [{ ...groups[0], culprits: ["b0", "b1"] }, groups[1]];
  const order = { by: "cost", isReversed: false } as const;
  expect(linesOf({ conversions, groups: repeats }, order, true)).toHaveLength(3);
  expect(linesOf({ conversions, groups: repeats }, order, true, ["t10"])).toHaveLength(5);
});
