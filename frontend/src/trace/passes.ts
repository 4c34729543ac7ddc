/** Finding one's way among the passes of a trace. */

import type { Pass, Summary } from "./records";

/** A longer pass is loaded and laid out in parts, so that no jump waits for all of it. */
export const SPAN_LIMIT = 10_000;
const EXCERPT_REACH = 16;

/** The steps after `from`, up to and including `to`. */
export interface Range {
  readonly from: number;
  readonly to: number;
}

export function lastStep(pass: Pass): number {
  return pass.first_step + pass.steps - 1;
}

/** The pass that made a step; none for step 0. */
export function passAt(summary: Summary, step: number): Pass | undefined {
  return summary.passes.find((pass) => pass.first_step <= step && step <= lastStep(pass));
}

/** Where the current pass ends or, from its end, the next one that changes anything. */
export function passEndAfter(summary: Summary, step: number): number {
  const pass = passAt(summary, step + 1);
  return pass ? lastStep(pass) : summary.steps;
}

/** The step just before the current pass. */
export function passEndBefore(summary: Summary, step: number): number {
  return (passAt(summary, step)?.first_step ?? 1) - 1;
}

/** The steps that are laid out together with this one. */
export function rangeAt(summary: Summary, step: number): Range {
  const pass = passAt(summary, step);
  if (!pass) return { from: Math.max(0, step - 1), to: step };
  const from = step - 1 - ((step - pass.first_step) % SPAN_LIMIT);
  return { from, to: Math.min(from + SPAN_LIMIT, lastStep(pass), summary.steps) };
}

/** The few steps around this one that an excerpt holds. */
export function excerptRangeAt(summary: Summary, step: number): Range {
  const { from, to } = rangeAt(summary, step);
  return { from: Math.max(from, step - 1 - EXCERPT_REACH), to: Math.min(to, step + EXCERPT_REACH) };
}
