import { expect, test } from "vitest";
import { diffGraphText } from "./textDiff";

const SIGNS = { same: " ", added: "+", removed: "-", gap: "@" };

function diff(before, after) {
  const lines = diffGraphText(before.join("\n"), after.join("\n"));
  return lines.map(({ kind, text }) => SIGNS[kind] + text);
}

test("lines pair up by node", () => {
  const before = ["x = Data()", "t = TransData(x)", "y = Relu(t)"];
  const after = ["x = Data()", "c = Cast(x)", "y = Relu(c)"];
  expect(diff(before, after)).toEqual([
    " x = Data()",
    "+c = Cast(x)",
    "-t = TransData(x)",
    "-y = Relu(t)",
    "+y = Relu(c)",
  ]);
});

test("what is far from any change is left out", () => {
  const lines = Array.from({ length: 10 }, (_, index) => `n${index} = Relu()`);
  expect(diff(lines, lines.slice(0, 9))).toEqual([
    "@7 unchanged lines",
    " n7 = Relu()",
    " n8 = Relu()",
    "-n9 = Relu()",
  ]);
  expect(diff(lines, lines)).toHaveLength(10);
});
