/** An output's error in words. One that is not finite, or was not measured, has no number. */

import { counted, number } from "../ui/text";
import type { Wire } from "../wire/schemas";
import { errorText, type NumericReport } from "./report";

type Output = Wire<"NumericOutput">;

export function outputText({ error, overflow, not_finite }: Output): string {
  if (not_finite?.nan) return "NaN";
  if (not_finite?.inf) return "infinite";
  if (not_finite) return "not finite at first";
  if (overflow) return "overflow";
  return error === null ? "not measured" : errorText(error);
}

export function notFiniteText({ elements, nan, inf, first }: Wire<"NotFinite">): string {
  const last = `Of ${counted(elements, "element")}: ${number(nan)} NaN, ${number(inf)} infinite.`;
  return first > 0 ? `${last} The first graph gives NaN or inf in ${number(first)}.` : last;
}

export function outputTone({ error, overflow, not_finite }: Output, report: NumericReport) {
  if (overflow || not_finite) return "bad";
  return error === null || error > report.bounds.warn_above ? "warn" : "";
}

export function worstOutputFirst(a: Output, b: Output): number {
  const rank = ({ error, not_finite }: Output) => (not_finite ? 2 : Number(error === null));
  return rank(b) - rank(a) || (b.error ?? 0) - (a.error ?? 0);
}
