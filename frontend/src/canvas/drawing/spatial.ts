import { indices } from "../../layout/groups";
import type { Rect } from "./geometry";

const FAN = 8;

/** A static R-tree, packed in reading order, which suits rectangles that lie in layers. */
export class SpatialIndex {
  private readonly order: number[];
  /** Left, top, right and bottom of each item in `order`, then of each group of the level below. */
  private readonly levels: Float64Array[];

  constructor(rects: readonly Rect[]) {
    this.order = indices(rects.length).sort(
      (a, b) => rects[a].y - rects[b].y || rects[a].x - rects[b].x,
    );
    let level: Float64Array = new Float64Array(4 * rects.length);
    this.order.forEach((item, at) => {
      const { x, y, width, height } = rects[item];
      level[4 * at] = x;
      level[4 * at + 1] = y;
      level[4 * at + 2] = x + width;
      level[4 * at + 3] = y + height;
    });
    for (this.levels = [level]; level.length > 4; this.levels.push(level)) level = groupsOf(level);
  }

  /**
   * The items that touch `view`. Of a group no larger than `grain` only the first is given, and of
   * one that is smaller than `least`, none.
   */
  search(view: Rect, grain = 0, least = 0): number[] {
    const found: number[] = [];
    const [right, bottom] = [view.x + view.width, view.y + view.height];
    const pending = this.order.length > 0 ? [this.levels.length - 1, 0] : [];
    while (pending.length > 0) {
      const at = pending.pop() as number;
      const depth = pending.pop() as number;
      const [box, i] = [this.levels[depth], 4 * at];
      if (box[i] > right || box[i + 1] > bottom || box[i + 2] < view.x || box[i + 3] < view.y)
        continue;
      const size = Math.max(box[i + 2] - box[i], box[i + 3] - box[i + 1]);
      if (size < least) continue;
      if (depth === 0 || size <= grain) {
        found.push(this.order[at * FAN ** depth]);
        continue;
      }
      const last = Math.min(FAN * (at + 1), this.levels[depth - 1].length / 4) - 1;
      for (let child = last; child >= FAN * at; child--) pending.push(depth - 1, child);
    }
    return found;
  }
}

function groupsOf(level: Float64Array): Float64Array {
  const groups = new Float64Array(4 * Math.ceil(level.length / 4 / FAN));
  for (let at = 0; at < level.length; at++) {
    const [member, side] = [at >> 2, at & 3];
    const into = 4 * Math.floor(member / FAN) + side;
    if (member % FAN === 0) groups[into] = level[at];
    else if (side < 2) groups[into] = Math.min(groups[into], level[at]);
    else groups[into] = Math.max(groups[into], level[at]);
  }
  return groups;
}
