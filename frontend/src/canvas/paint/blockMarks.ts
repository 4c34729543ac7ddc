/** The marks and the heat of the nodes that lie in closed blocks, by box. */

import type { Box } from "../../graph/diagram";
import type { Drawing } from "../drawing/drawing";
import type { Mark } from "./palette";
import type { Picture } from "./pane";

/** Worked out once for each drawing and key, not once a repaint. */
function remembered<Key extends object, Value>(make: (drawing: Drawing, key: Key) => Value) {
  const known = new WeakMap<Drawing, [Key, Value]>();
  return (drawing: Drawing, key: Key): Value => {
    const last = known.get(drawing);
    const value = last?.[0] === key ? last[1] : make(drawing, key);
    known.set(drawing, [key, value]);
    return value;
  };
}

const touchedBoxes = remembered(({ plan }, { added, removed, changed }: Picture["frame"]) => {
  return new Set([...added, ...removed, ...changed].map((id) => plan.boxOf.get(id)));
});

const heatByBox = remembered(({ plan }, { values }: NonNullable<Picture["heat"]>) => {
  const sums = new Map<Box | undefined, number>();
  for (const [id, value] of values) {
    const box = plan.boxOf.get(id);
    sums.set(box, (sums.get(box) ?? 0) + value);
  }
  return sums;
});

export function markOfBlock({ drawing, frame, failed }: Picture, box: Box): Mark | undefined {
  if (drawing.plan.boxOf.get(failed ?? -1) === box) return "failed";
  return touchedBoxes(drawing, frame).has(box) ? "changed" : undefined;
}

export function heatOfBlock({ drawing, heat }: Picture, box: Box): number | undefined {
  return heat ? heatByBox(drawing, heat).get(box) : undefined;
}
