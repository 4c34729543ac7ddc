import { expect, test } from "vitest";
import { parseSnapshot } from "./snapshots";

async function* cut(text: string, length: number) {
  for (let at = 0; at < text.length; at += length) yield text.slice(at, at + length);
}

const LOOKALIKE = { list: [{ id: 1 }, { id: 2 }], nodes: [{ id: 3 }, { id: 4 }] };
const NODES = Array.from({ length: 12 }, (_, id) => ({
  id,
  name: id % 3 ? `n${id}` : '},{"id":',
  op: "Relu",
  ...(id % 4 === 1 && { attrs: LOOKALIKE }),
}));

test.each([[[]], [NODES]])("a snapshot reads the same wherever it is cut", async (nodes) => {
  const snapshot = { name: '"nodes":[', dialect: "ge", nodes, attrs: LOOKALIKE };
  for (const text of [JSON.stringify(snapshot), JSON.stringify(snapshot, null, 1)]) {
    for (let length = 1; length <= text.length; length += 3)
      expect(await parseSnapshot(cut(text, length))).toEqual(snapshot);
  }
});

test("a snapshot that is cut short is an error", async () => {
  const text = JSON.stringify({ name: "g", dialect: "ge", nodes: NODES });
  await expect(parseSnapshot(cut(text.slice(0, -40), 50))).rejects.toThrow();
});
