import { expect, test } from "vitest";
import GRAMMAR from "../../../passes/passlens/engine/grammar.json";
import { parseSpecs, splitSpecs, writeSpecs } from "./passSpecs";

test("joined passes and options survive the editor", () => {
  const specs = [
    "infer-shapes+fold-constants{limit=1e+3}",
    "cse",
    "merge-cast{a=b,keep-lossy=true}",
  ];
  const choices = parseSpecs(specs);
  expect(choices.map(({ isJoined }) => isJoined)).toEqual([false, true, false, false]);
  expect(writeSpecs(choices)).toEqual(specs);
  expect(writeSpecs(choices.slice(1, 2))).toEqual(["fold-constants{limit=1e+3}"]);
});

test.each(GRAMMAR.pass_lists)("$specs is split as the library splits it", ({ specs, texts }) => {
  for (const text of texts) expect(splitSpecs(text), text).toEqual(specs);
});
