/** The ground that the nodes of an open block cover. */

import type { Block } from "../../graph/blocks";
import type { Box } from "../../graph/diagram";
import type { Plan } from "../../graph/plan";
import { grown, joined, overlaps, type Rect } from "./geometry";

export interface Region {
  readonly block: Block;
  /** How many open blocks lie around it. */
  readonly level: number;
  readonly bounds: Rect;
  /** Its bounds; or, if other nodes lie within them, a patch under each of its own. */
  readonly rects: readonly Rect[];
}

export const REGION_TITLE = 18;
const PADDING = 8;

export function regionsOf({ openBlocks, boxes }: Plan, rectOf: (box: Box) => Rect): Region[] {
  return openBlocks.flatMap(({ block, level, boxes: own }) => {
    const ops = own.filter((box) => !box.entry.isWeight);
    if (ops.length === 0) return [];
    const members = new Set(own);
    const isClear = (area: Rect) =>
      !boxes.some((box) => !members.has(box) && !box.entry.isWeight && overlaps(area, rectOf(box)));
    const areas = [own, ops].map((some) => some.map(rectOf).reduce(joined));
    const area = areas.find(isClear);
    const side = Math.max(PADDING, 3 * PADDING - level * PADDING);
    const { x, y, width, height } = area ?? areas[1];
    const top = PADDING + REGION_TITLE / 2;
    const bounds = {
      x: x - side,
      y: y - top,
      width: width + 2 * side,
      height: height + top + PADDING,
    };
    const rects = area ? [bounds] : own.map((box) => grown(rectOf(box), PADDING));
    return { block, level, bounds, rects };
  });
}
