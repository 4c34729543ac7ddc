import { expect, test } from "vitest";
import { fullPassNames } from "./shownNames";

const STAGE = "ge_proto_00023_graph_0_AfterFusion.txt";

test.each([
  ["pass:23 AfterFusion", [`pass:${STAGE}`]],
  [" Pass: 23 after* ", [`pass:${STAGE}`]],
  ["pass:cse", []],
  ["node:23 AfterFusion", []],
])("%s", (text, full) => {
  expect(fullPassNames(text, [{ name: STAGE }, { name: "cse" }])).toEqual(full);
});
