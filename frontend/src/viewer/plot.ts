/** The scrubber's lines, as SVG paths in a box of WIDTH by 100. */

import type { Series } from "../state/overlays";

export const WIDTH = 1000;
const [TOP, BOTTOM] = [8, 96];

type Points = Series["points"];

/** Gives a value's height, from 0 to 1. */
type Scale = (value: number) => number;

/** The steps at which a value differs from the one before. */
export function changePoints(values: readonly number[]): Points {
  const points: [number, number][] = [];
  values.forEach((value, step) => {
    if (value !== values[step - 1]) points.push([step, value]);
  });
  return points;
}

export function valueAt(points: Points, step: number): number | undefined {
  return points.findLast(([at]) => at <= step)?.[1];
}

/** From zero to the largest finite value. A log scale starts a decade below the smallest. */
export function rangeOf(points: Points, scale?: "log"): Scale {
  let [least, most] = [Number.POSITIVE_INFINITY, 0];
  for (const [, value] of points) {
    if (value > 0 && Number.isFinite(value))
      [least, most] = [Math.min(least, value), Math.max(most, value)];
  }
  const share = (value: number) =>
    scale ? Math.log((10 * value) / least) / Math.log((10 * most) / least) : value / most;
  return (value) => (value <= 0 ? 0 : Number.isFinite(value) ? share(value) : 1);
}

function column(step: number, length: number): number {
  return Math.round((2 * WIDTH * step) / length) / 2;
}

/** Points that share a column become its extremes, so no spike is lost and the path stays short. */
export function plotLine(points: Points, length: number, range: Scale): string {
  const y = (value: number) => (BOTTOM - (BOTTOM - TOP) * range(value)).toFixed(1);
  if (points.length === 0) return "";
  let path = `M${column(points[0][0], length)} ${y(points[0][1])}`;
  for (let index = 0; index < points.length; ) {
    const x = column(points[index][0], length);
    let [low, high] = [points[index][1], points[index][1]];
    for (; index < points.length && column(points[index][0], length) === x; index++) {
      [low, high] = [Math.min(low, points[index][1]), Math.max(high, points[index][1])];
    }
    path += `H${x}${low === high ? "" : `V${y(low)}V${y(high)}`}V${y(points[index - 1][1])}`;
  }
  return `${path}H${WIDTH}`;
}

export function plotTicks(steps: Iterable<number>, length: number): string {
  const columns = new Set(Array.from(steps, (step) => column(step, length)));
  return Array.from(columns, (x) => `M${x} 0V22`).join("");
}
