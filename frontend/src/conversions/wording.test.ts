import { expect, test } from "vitest";
import { atcChanges, titleOf } from "./wording";

const DECLARED = [
  { name: "atc", label: "atc command", control: "text" },
  { name: "atc_files", label: "atc files", control: "table" },
  { name: "verify_each", label: "Verify each step", control: "switch" },
] as const;

test("a title names any declared option", () => {
  expect(titleOf({ verify_each: true, skip: ["cse"] }, DECLARED)).toBe(
    "With cse switched off; verify each step on.",
  );
});

test("a title names only the atc flags and files that changed", () => {
  const old = { words: ["--a=1", "--b=1", "--c=1"], files: { f: "x", g: "x" } };
  const now = { words: ["--a=1", "--b=2"], files: { f: "x", g: "y" } };
  expect(titleOf(atcChanges(old, now), DECLARED)).toBe(
    "With atc command --b=2 without --c; atc files g.",
  );
});
