import { expect, test } from "vitest";
import { stepRowOf } from "./stepRow";

const edit = (kind: "add" | "remove", name: string, op: string) =>
  ({ kind, node: { id: 0, name, op } }) as const;

test("a row names the node that goes, not the one that stays", () => {
  const edits = [edit("remove", "pack_b", "Translate")];
  expect(stepRowOf({ node: "pack_a", changed: [], edits })).toMatchObject({
    added: "",
    removed: "Translate",
    name: "pack_b",
  });
});

test("a row names the ops of a mixed change", () => {
  const edits = [edit("add", "c1", "Cast"), edit("add", "c2", "Cast"), edit("add", "t", "Tile")];
  expect(stepRowOf({ node: "left", changed: [], edits })).toMatchObject({
    added: "2 Cast, Tile",
    name: "c1",
    site: "left",
  });
});
