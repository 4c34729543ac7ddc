import { expect, test } from "vitest";
import { parseShape, parseShapes, writeShape } from "./shapes";

test.each(["1,?,224", "[1, -1, 224]", "1x?x224", " 1 × ? × 224 ", "(1, ?, 224,)", "1 ? 224"])(
  "%s",
  (text) => {
    expect(parseShape("x", text)).toEqual([1, -1, 224]);
  },
);

test.each(["1,,2", "1.5", "batch,3", "-2"])("%s is refused, naming the input", (text) => {
  expect(() => parseShape("pixels", text)).toThrow("pixels");
});

test("an empty field is not a scalar", () => {
  expect(parseShapes({ a: " ", b: writeShape([]) })).toEqual({ b: [] });
});
