/** Where to look. A camera is the point of the graph at the middle of a pane, and a zoom. */

import type { Box } from "../../graph/diagram";
import type { Frame } from "../../graph/view";
import type { Drawing } from "../drawing/drawing";
import { centreOf, clamp, contains, grown, joined, overlaps, type Rect } from "../drawing/geometry";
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
/** A pane narrower than this opens a little further out, so that later steps fit in it too. */
const NARROW = 520;
const BORDER = 36;
const SIDE_BORDER = 16;
const TITLE_WIDTH = 110;
const LABEL_REACH = 50;
/** How many of a step's nodes are tried for a place in the view. */
const MOST_FOLLOWED = 64;

export function viewOf({ x, y, zoom }: Camera, size: Size): Rect {
  const [width, height] = [size.width / zoom, size.height / zoom];
  return { x: x - width / 2, y: y - height / 2, width, height };
}

export function fitting(rect: Rect, size: Size): Camera {
  const [x, y] = centreOf(rect);
  const room = (side: number) => Math.max(side - 2 * BORDER, side / 2);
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

/** The whole graph if it can be read like that; else `request`, or the top of the main chain. */
export function opening(drawing: Drawing, request: Rect | undefined, size: Size): Camera {
  const whole = fitting(drawing.bounds, size);
  if (whole.zoom >= READABLE_ZOOM) return whole;
  const rect = request ?? startOf(drawing);
  const zoom = clamp(fitting(rect, size).zoom, READABLE_ZOOM, size.width < NARROW ? 0.9 : 1);
  return centredOn(rect, zoom, drawing.bounds, size);
}

function startOf(drawing: Drawing): Rect {
  const { boxes } = drawing.plan;
  const inputs = boxes.filter((box) => box.entry.family === "io" && box.inputs.length === 0);
  const { y } = drawing.layout;
  const candidates = inputs.length > 0 ? inputs : boxes;
  return drawing.rectOf(candidates.reduce((top, box) => (y[box.index] < y[top.index] ? box : top)));
}

/** The first node that a frame touches, with as much of the others as fits in the same view. */
export function changeRect(drawing: Drawing, frame: Frame, room: Size, failed?: number | null) {
  const boxes: Box[] = [];
  for (const ids of [failed == null ? [] : [failed], frame.added, frame.removed, frame.changed]) {
    for (const id of ids) {
      if (boxes.length === MOST_FOLLOWED) break;
      const box = drawing.plan.boxOf.get(id);
      if (box) boxes.push(box);
    }
  }
  if (boxes.length === 0) return undefined;
  const titles = boxes.map((box) => titleOf(drawing.rectOf(box)));
  const wholes = boxes.map((box) => withLabels(drawing.roomOf(box)));
  let rect = titles[0];
  for (const part of [wholes[0], ...titles, ...wholes]) {
    const more = joined(rect, part);
    if (more.width + SIDE_BORDER < room.width && more.height + 2 * BORDER < room.height)
      rect = more;
  }
  return rect;
}

function titleOf(box: Rect): Rect {
  const width = Math.min(box.width, TITLE_WIDTH);
  return { x: centreOf(box)[0] - width / 2, y: box.y, width, height: Math.min(box.height, BORDER) };
}

/** Labels reach out on the right, and the minimap lies there. */
function withLabels(box: Rect): Rect {
  return { ...box, width: box.width + LABEL_REACH };
}

/** Whether a rectangle is in view, with the labels over and under it. */
export function isInView(rect: Rect, view: Rect): boolean {
  return contains(view, { ...rect, y: rect.y - BORDER, height: rect.height + 2 * BORDER });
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
