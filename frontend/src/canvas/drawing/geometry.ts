export interface Rect {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** x and y in turn. */
export type Points = number[];

export function grown(rect: Rect, by: number): Rect {
  const { x, y, width, height } = rect;
  return { x: x - by, y: y - by, width: width + 2 * by, height: height + 2 * by };
}

export function centreOf(rect: Rect): [number, number] {
  return [rect.x + rect.width / 2, rect.y + rect.height / 2];
}

export function joined(a: Rect, b: Rect): Rect {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  const width = Math.max(a.x + a.width, b.x + b.width) - x;
  return { x, y, width, height: Math.max(a.y + a.height, b.y + b.height) - y };
}

export function overlaps(a: Rect, b: Rect): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export function contains(outer: Rect, inner: Rect): boolean {
  const [right, bottom] = [outer.x + outer.width, outer.y + outer.height];
  const across = outer.x <= inner.x && inner.x + inner.width <= right;
  return across && outer.y <= inner.y && inner.y + inner.height <= bottom;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}

/** The straight pieces of a line that only runs across and down, as rectangles of no thickness. */
export function segmentsOf(points: Points): Rect[] {
  const corner = (at: number) => ({ x: points[at], y: points[at + 1], width: 0, height: 0 });
  const segments = [];
  for (let at = 2; at < points.length; at += 2) segments.push(joined(corner(at - 2), corner(at)));
  return segments;
}

/** Press such a line into a rectangle, and drop the points at which it does not turn. */
export function cornersWithin(points: Points, bounds: Rect): Points {
  const corners: Points = [];
  for (let at = 0; at < points.length; at += 2) {
    const x = clamp(points[at], bounds.x, bounds.x + bounds.width);
    const y = clamp(points[at + 1], bounds.y, bounds.y + bounds.height);
    const end = corners.length;
    if (corners[end - 2] === x && corners[end - 1] === y) continue;
    const sameX = corners[end - 4] === x && corners[end - 2] === x;
    if (sameX || (corners[end - 3] === y && corners[end - 1] === y)) corners.length -= 2;
    corners.push(x, y);
  }
  return corners;
}
