/** Where to look. A camera is the point of the graph at the middle of a pane, and a zoom. */

import { centreOf, clamp, grown, overlaps, type Rect } from "../drawing/geometry";
import type { Pane } from "../paint/pane";

export interface Camera {
  readonly x: number;
  readonly y: number;
  readonly zoom: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

export const MOST_ZOOM = 4;
/** The least zoom at which every label is easy to read. */
export const READABLE_ZOOM = 0.8;
const OPENING_ZOOM = 1.1;
export const BORDER = 36;

export function viewOf({ x, y, zoom }: Camera, size: Size): Rect {
  const [width, height] = [size.width / zoom, size.height / zoom];
  return { x: x - width / 2, y: y - height / 2, width, height };
}

export function fitting(rect: Rect, size: Size): Camera {
  const [x, y] = centreOf(rect);
  const room = (side: number) => Math.max(side - BORDER, side / 2);
  const zoom = Math.min(room(size.width) / rect.width, room(size.height) / rect.height);
  return { x, y, zoom: Math.min(zoom, OPENING_ZOOM) };
}

/** Centre a rectangle, but show no more empty space beyond the graph's ends than is needed. */
export function centredOn(rect: Rect, zoom: number, bounds: Rect, size: Size): Camera {
  const [x, y] = centreOf(rect);
  const area = grown(bounds, BORDER / zoom);
  const within = (wanted: number, start: number, length: number, seen: number) =>
    length <= seen
      ? start + length / 2
      : clamp(wanted, start + seen / 2, start + length - seen / 2);
  return {
    x: within(x, area.x, area.width, size.width / zoom),
    y: within(y, area.y, area.height, size.height / zoom),
    zoom,
  };
}

/** The nodes in view, each with its offset from the middle: the selected one, then the nearest. */
export function spotsOf(pane: Pane | undefined, selected: number | undefined) {
  if (!pane) return [];
  const { drawing } = pane.picture;
  const [middleX, middleY] = centreOf(pane.view);
  const shown = drawing
    .boxesIn(pane.view, 6 * pane.pixel)
    .map((box) => ({ id: box.entry.id, box }));
  const chosen = drawing.plan.boxOf.get(selected ?? -1);
  if (selected !== undefined && chosen && overlaps(drawing.rectOf(chosen), pane.view)) {
    shown.push({ id: selected, box: chosen });
  }
  const spots = shown.map(({ id, box }) => {
    const rect = drawing.rectOf(box);
    return { id, x: centreOf(rect)[0] - middleX, y: rect.y - middleY };
  });
  const distance = (spot: (typeof spots)[0]) =>
    spot.id === selected ? -1 : Math.hypot(spot.x, spot.y);
  return spots.sort((a, b) => distance(a) - distance(b));
}
