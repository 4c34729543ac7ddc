import { expect, test } from "vitest";
import { formatPlace, parsePlace } from "./place";

test.each([
  "?step=3&node=n",
  "?step=43&node=n&camera=step",
  "?step=3&node=n&tab=auto",
  "?step=0&tab=conversions&profile=ab12%2F%E5%8D%B7.csv&camera=-12_3400_0.03125",
])("%s survives", (query) => {
  expect(formatPlace(parsePlace(query), true)).toBe(query);
});

test("an address with only a node opens its tab, with the camera on it", () => {
  expect(parsePlace("?node=n")).toMatchObject({ tab: "node", camera: null });
});

test.each(["1_2", "1_2_0", "a_b_c", "1_2_Infinity", ""])("camera=%s is ignored", (text) => {
  expect(parsePlace(`?camera=${text}`).camera).toBeNull();
});
