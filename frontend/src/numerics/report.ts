/** What the numeric check puts into a run's results. docs/numerics.md describes the fields. */

import type { Wire } from "../wire/schemas";

export type NumericReport = Wire<"NumericReport">;
export type Measure = Wire<"NumericMeasure">;
export type Point = Wire<"NumericPoint">;
export type Outcome = Measure["outcome"];

export function measureOf(report: NumericReport, name: string): Measure | undefined {
  return Object.hasOwn(report.nodes, name) ? report.nodes[name] : undefined;
}

export function errorText(error: number): string {
  return error === 0 ? "0" : error.toExponential(1).replace("e+", "e");
}

export function measureText({ error, overflow, outcome }: Omit<Measure, "step">): string {
  if (overflow) return "overflow";
  return outcome === "failed" && error === 0 ? "failed" : errorText(error);
}

/** The class of text that says how alarming a measure is. */
export function toneOf({ outcome, overflow, error }: Omit<Measure, "step">, report: NumericReport) {
  if (outcome === "failed" || overflow) return "bad";
  return error > report.bounds.warn_above ? "warn" : "";
}

export function worstFirst(a: Measure, b: Measure): number {
  const rank = ({ outcome, overflow }: Measure) => (outcome === "failed" ? 2 : Number(overflow));
  return rank(b) - rank(a) || b.error - a.error || a.step - b.step;
}
