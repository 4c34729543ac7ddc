/** What the numeric check puts into a run's results. docs/numerics.md describes the fields. */

import type { Summary } from "../trace/records";

export type Outcome = "identical" | "within_bound" | "precision_changing" | "unchecked" | "failed";

export interface Measure {
  readonly step: number;
  readonly outcome: Outcome;
  readonly error: number;
  readonly overflow: boolean;
}

export interface Point extends Measure {
  readonly pass: string;
  readonly node: string;
}

export interface Report {
  readonly steps: Readonly<Record<Outcome, number>>;
  readonly seed: number;
  readonly bounds: { readonly fp32: number; readonly fp16: number; readonly warn_above: number };
  readonly inputs: readonly { name: string; source: "given" | "random"; shape: number[] | null }[];
  readonly weights: { readonly model: number; readonly stand_ins: number };
  readonly unchecked: readonly {
    reason: string;
    node: string | null;
    step: number | null;
    steps: number;
  }[];
  readonly stride: number;
  readonly errors: readonly Point[];
  readonly nodes: Readonly<Record<string, Measure>>;
  readonly outputs: readonly { name: string; error: number | null; overflow: boolean }[];
}

export function reportOf({ results }: Summary): Report | undefined {
  return results?.numerics as Report | undefined;
}

export function measureOf(report: Report, name: string): Measure | undefined {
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
export function toneOf({ outcome, overflow, error }: Omit<Measure, "step">, report: Report) {
  if (outcome === "failed" || overflow) return "bad";
  return error > report.bounds.warn_above ? "warn" : "";
}

export function worstFirst(a: Measure, b: Measure): number {
  const rank = ({ outcome, overflow }: Measure) => (outcome === "failed" ? 2 : Number(overflow));
  return rank(b) - rank(a) || b.error - a.error || a.step - b.step;
}
