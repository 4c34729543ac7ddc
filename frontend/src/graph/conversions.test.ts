import { expect, test } from "vitest";
import cases from "../../../passes/passlens/conversions/cases.json";
import { endsDisagree, isCompiled, isConversion } from "./conversions";
import { isPacked, PACKED_FORMATS } from "./formats";
import { definitionOf } from "./model";
import { isDefault } from "./ports";
import { OPS, PACKED } from "./samples.testing";

test("the packed formats are the library's", () => {
  expect(PACKED_FORMATS).toEqual(new Set(cases.packed_formats));
  expect(cases.other_formats.filter(isPacked)).toEqual([]);
});

test.each(cases.ports)("default layout: $name", ({ port, is_default }) => {
  expect(isDefault(port)).toBe(is_default);
});

test.each(cases.edges)("agreement: $name", ({ have, want, mismatch }) => {
  expect(endsDisagree(have, want)).toBe(mismatch.exact !== null);
});

test("an end of which nothing is known gets no warning", () => {
  expect(endsDisagree({}, PACKED)).toBe(false);
  expect(endsDisagree(PACKED, {})).toBe(false);
});

test.each(cases.nodes)("kind of node: $name", ({ node, ...expected }) => {
  expect(definitionOf(node, OPS).name).toBe(expected.definition);
  expect(isConversion(node, OPS)).toBe(expected.is_conversion);
  const dialects = ["ge", "mindspore", "onnx"] as const;
  expect(dialects.filter((each) => isCompiled([node], each))).toEqual(expected.is_compiled_in);
});
