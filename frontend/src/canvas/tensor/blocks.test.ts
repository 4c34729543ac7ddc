import { expect, test } from "vitest";
import type { Port } from "../../graph/model";
import { planeOf, usageOf } from "./blocks";
import cases from "./cases.json";

function port(shape: number[], format: string, padded: number[]): Port {
  return { dtype: "float16", shape, device: { dtype: "float16", format, shape: padded } };
}

const product = (shape: readonly number[]) => shape.reduce((a, b) => a * b, 1);

test("three channels waste 13 of the 16 in a block", () => {
  const usage = usageOf(port([1, 3, 224, 224], "NC1HWC0", [1, 1, 224, 224, 16]));
  expect(usage).toEqual({ bytes: 224 * 224 * 16 * 2, paddingBytes: 224 * 224 * 13 * 2 });
});

test.each(cases)(
  "the filled share of the plane is that of the elements in $device.format $shape",
  (each) => {
    const plane = planeOf(each);
    if (!plane) throw new Error("no plane");
    const { rows, columns } = plane;
    let filled = 0;
    for (let row = 0; row < rows.cells; row++) {
      for (let column = 0; column < columns.cells; column++) filled += +plane.holds(row, column);
    }
    const share = product(each.shape ?? []) / product(each.device?.shape ?? []);
    expect(filled / (rows.cells * columns.cells)).toBeCloseTo(share, 10);
  },
);

test("there is no plane without blocks, or where a blocked dim is unknown", () => {
  expect(planeOf(port([1, 3, 8, 8], "NHWC", [1, 8, 8, 3]))).toBeUndefined();
  expect(planeOf(port([1, -1, 8, 8], "NC1HWC0", [1, -1, 8, 8, 16]))).toBeUndefined();
  expect(usageOf(port([-1, 3, 8, 8], "NC1HWC0", [-1, 1, 8, 8, 16]))).toBeUndefined();
});
