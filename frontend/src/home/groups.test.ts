import { expect, test } from "vitest";
import { filtered, groupsOf } from "./groups";

const at = (id: string, day: number) => ({ id, name: id, created: `2025-01-0${day}T00:00:00Z` });
const GROUPS = groupsOf(
  [at("yolo", 3), at("vit", 1)],
  [
    { ...at("fp16", 2), graph_id: "vit" },
    { ...at("dump", 4), graph_id: null },
    { ...at("keep", 5), graph_id: "vit" },
  ],
);

test.each([
  ["", ["vit keep fp16", "dump", "yolo"]],
  ["VIT", ["vit keep fp16"]],
  ["fp16 vit", ["vit fp16"]],
  ["fp16 yolo", []],
])("runs stand under their graph, newest first, with the filter %j", (filter, rows) => {
  const found = filtered(GROUPS, filter, ({ name }) => name);
  expect(found.map(({ head, shown }) => [head, ...shown].map(({ id }) => id).join(" "))).toEqual(
    rows,
  );
});
