import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { matches, parseBreakpoint, type Spellings } from "./matching";

const cases: {
  spellings: Spellings;
  patterns: { text: string; kind: string; yes: string[]; no: string[] }[];
  refused: { text: string; says: string }[];
} = JSON.parse(readFileSync(new URL("cases.json", import.meta.url), "utf8"));

test.each(cases.patterns)("$text matches as it does in Python", ({ text, kind, yes, no }) => {
  const pattern = parseBreakpoint(text, cases.spellings);
  expect(pattern.kind).toBe(kind);
  expect([...yes, ...no].filter((value) => matches(pattern, value))).toEqual(yes);
});

test.each(cases.refused)("$text is refused", ({ text, says }) => {
  expect(() => parseBreakpoint(text, cases.spellings)).toThrow(says);
});
