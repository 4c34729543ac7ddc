import { expect, test } from "vitest";
import { CARD_WIDTH, type FormatMap, layOutMap } from "./mapLayout";

const formats = ["plain", "NC1HWC0", "plain", "FRACTAL_NZ", "plain", "NC1HWC0"];
const pairs = [0, 1, 2, 3, 4]
  .map((at) => [at, at + 1])
  .concat([
    [4, 1],
    [0, 2],
  ]);
const map: FormatMap = {
  regions: formats.map((format) => ({ format, repeats: 1, block: "", ops: {}, nodes: [] })),
  crossings: pairs.map(([source, target], at) => {
    return { source, target, count: 1, bytes: 100 * at, dynamic: 0, nodes: [] };
  }),
};

test("plain stands between the packed formats, and no two regions overlap", () => {
  const { columns, cards } = layOutMap(map);
  expect(columns.map(({ format }) => format)).toEqual(["NC1HWC0", "plain", "FRACTAL_NZ"]);
  for (const [at, card] of cards.entries()) {
    const above = cards.slice(0, at).filter(({ x }) => x === card.x);
    expect(above.every(({ y, height }) => y + height < card.y)).toBe(true);
  }
});

test("each arrow has its own place on its target's edge, and is as thick as its cost", () => {
  const { cards, arrows } = layOutMap(map);
  for (const { crossing, to, entersLeft } of arrows) {
    const { x, y, height } = cards[crossing.target];
    expect(to.x).toBe(entersLeft ? x : x + CARD_WIDTH);
    expect(to.y > y && to.y < y + height).toBe(true);
  }
  expect(new Set(arrows.map(({ to }) => `${to.x} ${to.y}`)).size).toBe(arrows.length);
  const [first, second, third] = arrows.map(({ width }) => width);
  expect(second).toBeGreaterThan(first);
  expect(third - second).toBeCloseTo(second - first);
});
