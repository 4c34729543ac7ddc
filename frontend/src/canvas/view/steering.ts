/** Where the camera goes by itself: to a change, to a block that opens, or to the whole model. */

import type { Box } from "../../graph/diagram";
import type { Frame } from "../../graph/view";
import type { Drawing } from "../drawing/drawing";
import { centreOf, clamp, contains, joined, type Rect } from "../drawing/geometry";
import {
  BORDER,
  type Camera,
  centredOn,
  fitting,
  READABLE_ZOOM,
  type Size,
  viewOf,
} from "./camera";

/** A pane narrower than this opens a little further out, so that later steps fit in it too. */
const NARROW = 520;
/** The camera recedes this far to show a change's nodes whole, and this far to show their titles. */
const WHOLE_ZOOM = 0.6;
const TITLE_ZOOM = 0.25;
/** Blocks can be read from further away than nodes. */
const OVERVIEW_ZOOM = 0.25;
const SCROLLED_OVERVIEW_ZOOM = 0.6;
const SIDE_BORDER = 16;
const TITLE_WIDTH = 110;
const LABEL_REACH = 50;
/** How many of a change's nodes are tried for a place in the view. */
const MOST_FOLLOWED = 64;

export function usualZoom(size: Size): number {
  return size.width < NARROW ? 0.9 : 1;
}

/** The whole graph if it can be read like that; else the top of its main chain. */
export function opening(drawing: Drawing, size: Size): Camera {
  const whole = fitting(drawing.bounds, size);
  const { isOverview } = drawing.plan;
  if (whole.zoom >= (isOverview ? OVERVIEW_ZOOM : READABLE_ZOOM)) return whole;
  const zoom = isOverview ? SCROLLED_OVERVIEW_ZOOM : usualZoom(size);
  return centredOn(startOf(drawing), zoom, drawing.bounds, size);
}

function startOf(drawing: Drawing): Rect {
  const { boxes } = drawing.plan;
  const inputs = boxes.filter((box) => box.entry.family === "io" && box.inputs.length === 0);
  const { y } = drawing.layout;
  const candidates = inputs.length > 0 ? inputs : boxes;
  return drawing.rectOf(candidates.reduce((top, box) => (y[box.index] < y[top.index] ? box : top)));
}

/** An area at a readable zoom: all of it, or else its top. */
export function entering(drawing: Drawing, area: Rect, size: Size): Camera {
  const zoom = clamp(fitting(area, size).zoom, READABLE_ZOOM, usualZoom(size));
  const height = Math.min(area.height, (size.height - 5 * BORDER) / zoom);
  return centredOn({ ...area, height }, zoom, drawing.bounds, size);
}

/**
 * The camera that shows a change, at `zoom` or as much further out as it takes to show what it
 * adds and removes. It is `current` if that shows as much.
 */
export function following(
  drawing: Drawing,
  frame: Frame,
  change: readonly number[],
  { size, zoom: wanted, current }: { size: Size; zoom: number; current?: Camera },
): Camera | undefined {
  const boxesOf = (ids: readonly number[]) =>
    ids.slice(0, MOST_FOLLOWED).flatMap((id) => drawing.plan.boxOf.get(id) ?? []);
  const all = boxesOf(change);
  if (all.length === 0) return current;
  const comeAndGo = boxesOf(change.filter((id) => !frame.changed.has(id)));
  const needed = comeAndGo.length > 0 ? comeAndGo : all.slice(0, 1);
  const whole = (box: Box) => drawing.roomOf(box);
  // The title of a weight that unfolds is in the margin.
  const title = (box: Box) => titleOf(drawing.rectOf(box), drawing.roomOf(box));
  const titleRoom = drawing.regions.length > 0 ? BORDER : 0;
  const zoomFor = ({ width, height }: Rect) =>
    Math.min((size.width - SIDE_BORDER) / width, (size.height - 2 * BORDER - titleRoom) / height);
  const [wholes, titles] = [whole, title].map((part) => zoomFor(needed.map(part).reduce(joined)));
  const fitted = Math.min(Math.max(wholes, WHOLE_ZOOM), titles);
  const zoom = Math.min(wanted, fitted >= TITLE_ZOOM ? fitted : wanted);

  let rect = title(needed[0]);
  const labelled = (box: Box) => ({ ...whole(box), width: whole(box).width + LABEL_REACH });
  const parts = [needed.map(title), needed.map(whole), all.map(title), all.map(labelled)];
  for (const part of parts.flat()) {
    if (zoomFor(joined(rect, part)) >= zoom) rect = joined(rect, part);
  }
  // The title of an open block stays at the top of the pane.
  rect = { ...rect, y: rect.y - titleRoom / zoom, height: rect.height + titleRoom / zoom };
  const room = { ...rect, y: rect.y - BORDER, height: rect.height + 2 * BORDER };
  if (current && contains(viewOf(current, size), room)) return current;
  return centredOn(rect, zoom, drawing.bounds, size);
}

function titleOf(box: Rect, room: Rect): Rect {
  const width = Math.min(box.width, TITLE_WIDTH);
  const height = Math.min(box.height, BORDER);
  const title = { x: centreOf(box)[0] - width / 2, y: box.y, width, height };
  return room.x < box.x && box.width < 4 * TITLE_WIDTH
    ? joined(title, { ...room, width: 0 })
    : title;
}
