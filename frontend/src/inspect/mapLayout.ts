/** Places a format map: a column for each format, and the regions from top to bottom as they run. */

import type { Wire } from "../wire/schemas";

export type FormatMap = Wire<"FormatMap">;
export type Region = Wire<"Region">;
export type Crossing = Wire<"Crossing">;

export const CARD_WIDTH = 204;
const GUTTER = 220;
const MARGIN = 16;
const HEADING = 30;
const CARD_HEIGHT = 62;
const GAP = 10;
/** The height of one crossing's end, with its label. */
const SLOT = 28;
const [THINNEST, THICKEST] = [1.5, 12];

export interface Card {
  readonly region: Region;
  readonly x: number;
  readonly y: number;
  readonly height: number;
}

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Arrow {
  readonly crossing: Crossing;
  readonly from: Point;
  readonly to: Point;
  /** Whether it leaves its source to the right, and whether it enters its target from the left. */
  readonly leavesRight: boolean;
  readonly entersLeft: boolean;
  readonly width: number;
}

/** The plain column stands second, so that it has a packed one on either side. */
function columnsOf(regions: readonly Region[]): string[] {
  const formats = [...new Set(regions.map(({ format }) => format))];
  const packed = formats.filter((format) => format !== "plain");
  return packed.length < formats.length ? packed.toSpliced(1, 0, "plain") : packed;
}

export function layOutMap({ regions, crossings }: FormatMap) {
  const formats = columnsOf(regions);
  const columnOf = regions.map(({ format }) => formats.indexOf(format));
  const xOf = (column: number) => MARGIN + column * (CARD_WIDTH + GUTTER);

  // The ends on each side of a card are in the order of the cards that they lead to.
  const sides = regions.map(() => ({ left: [] as string[], right: [] as string[] }));
  const ends = crossings.flatMap(({ source, target }, at) => [
    { key: `from ${at}`, own: source, other: target },
    { key: `to ${at}`, own: target, other: source },
  ]);
  for (const { key, own, other } of ends.sort((a, b) => a.other - b.other)) {
    sides[own][columnOf[other] < columnOf[own] ? "left" : "right"].push(key);
  }

  const bottoms = formats.map(() => HEADING);
  const points = new Map<string, Point>();
  let top = HEADING;
  const cards = regions.map((region, at): Card => {
    const { left, right } = sides[at];
    const x = xOf(columnOf[at]);
    const y = Math.max(top, bottoms[columnOf[at]]);
    const height = Math.max(CARD_HEIGHT, SLOT * Math.max(left.length, right.length));
    for (const [keys, sideX] of [
      [left, x],
      [right, x + CARD_WIDTH],
    ] as const) {
      keys.forEach((key, slot) => {
        points.set(key, { x: sideX, y: y + (height * (slot + 0.5)) / keys.length });
      });
    }
    top = y + SLOT;
    bottoms[columnOf[at]] = y + height + GAP;
    return { region, x, y, height };
  });

  const most = crossings.reduce((size, each) => Math.max(size, each.bytes), 1);
  const arrows = crossings.map(
    (crossing, at): Arrow => ({
      crossing,
      from: points.get(`from ${at}`) as Point,
      to: points.get(`to ${at}`) as Point,
      leavesRight: columnOf[crossing.target] >= columnOf[crossing.source],
      entersLeft: columnOf[crossing.source] < columnOf[crossing.target],
      width: THINNEST + ((THICKEST - THINNEST) * crossing.bytes) / most,
    }),
  );
  const loopsAtRight = arrows.some((each) => each.leavesRight && !each.entersLeft);
  return {
    columns: formats.map((format, at) => ({ format, x: xOf(at) })),
    cards,
    arrows,
    width: xOf(formats.length) + (loopsAtRight ? 0 : MARGIN - GUTTER),
    height: Math.max(...bottoms),
  };
}
