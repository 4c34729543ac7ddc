import { expect, test } from "vitest";
import GRAMMAR from "../../../passes/passlens/engine/grammar.json";
import { parseBreakpoint } from "../offline/matching";
import { splitDims, writeShape } from "./shapeText";

const breakpoint = (text: string) => parseBreakpoint(`shape:${text}`, { dtype: {}, format: {} });

test.each(GRAMMAR.shapes)("$written", ({ dims, written, texts }) => {
  expect(writeShape(dims)).toBe(written);
  for (const text of texts) {
    expect(splitDims(text), text).toEqual(dims.map(String));
    expect(breakpoint(text).pieces, text).toEqual([dims.join(",") || "scalar"]);
  }
});

test.each(GRAMMAR.bad_shapes)("%s is refused", (text) => {
  expect(() => breakpoint(text)).toThrow("write dims");
});
