import { expect, test } from "vitest";
import type { Device, Port } from "../../graph/model";
import { planeOf, usageOf } from "./blocks";

function port(shape: number[], format: string, padded: number[], more: Partial<Device> = {}): Port {
  return { dtype: "float16", shape, device: { dtype: "float16", format, shape: padded, ...more } };
}

const product = (shape: readonly number[]) => shape.reduce((a, b) => a * b, 1);

test("three channels waste 13 of the 16 in a block", () => {
  const usage = usageOf(port([1, 3, 224, 224], "NC1HWC0", [1, 1, 224, 224, 16]));
  expect(usage).toEqual({ bytes: 224 * 224 * 16 * 2, paddingBytes: 224 * 224 * 13 * 2 });
});

test.each([
  port([2, 19, 3, 3], "NC1HWC0", [2, 2, 3, 3, 16]),
  port([1, 40, 2, 2], "NC1HWC0", [1, 2, 2, 2, 32], { dtype: "int8" }),
  { ...port([1, 5, 5, 3], "NC1HWC0", [1, 1, 5, 5, 16]), format: "NHWC" },
  port([24], "NC1HWC0", [1, 2, 1, 1, 16]),
  port([1, 3, 2, 4, 4], "NDC1HWC0", [1, 2, 1, 4, 4, 16]),
  port([20, 3, 7, 7], "FRACTAL_Z", [49, 2, 16, 16]),
  port([32, 1, 3, 3], "FRACTAL_Z", [18, 1, 16, 16], { groups: 32 }),
  port([64, 3, 7, 7], "FRACTAL_Z_C04", [13, 4, 16, 16]),
  port([1, 20, 3, 3], "C1HWNCoC0", [2, 3, 3, 1, 16, 16]),
  port([5, 30, 40], "FRACTAL_NZ", [5, 3, 2, 16, 16]),
])("the filled share of the plane is that of the elements in $device.format $shape", (each) => {
  const plane = planeOf(each);
  if (!plane) throw new Error("no plane");
  const { rows, columns } = plane;
  let filled = 0;
  for (let row = 0; row < rows.cells; row++) {
    for (let column = 0; column < columns.cells; column++) filled += +plane.holds(row, column);
  }
  const share = product(each.shape ?? []) / product(each.device?.shape ?? []);
  expect(filled / (rows.cells * columns.cells)).toBeCloseTo(share, 10);
});

test("there is no plane without blocks, or where a blocked dim is unknown", () => {
  expect(planeOf(port([1, 3, 8, 8], "NHWC", [1, 8, 8, 3]))).toBeUndefined();
  expect(planeOf(port([1, -1, 8, 8], "NC1HWC0", [1, -1, 8, 8, 16]))).toBeUndefined();
  expect(usageOf(port([-1, 3, 8, 8], "NC1HWC0", [-1, 1, 8, 8, 16]))).toBeUndefined();
});
