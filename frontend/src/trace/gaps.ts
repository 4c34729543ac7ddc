/** Where a compiler's dumps do not tell the whole compile. */

import type { Summary } from "./records";

const NOTES: Record<string, string> = {
  "cut-short": "cut short",
  "unreadable-stage": "unreadable",
  "missing-stages": "after a gap",
};

export function hasGaps({ warnings }: Pick<Summary, "warnings">): boolean {
  return warnings.some(({ code }) => Object.hasOwn(NOTES, code));
}

export interface Gap {
  note: string;
  message: string;
}

/** By a stage's name: why it is left out, or that dumps are missing before it. */
export function gapsOf(warnings: Summary["warnings"]): Map<string, Gap> {
  const gaps = new Map<string, Gap>();
  for (const { code, message, pass } of warnings) {
    if (pass && Object.hasOwn(NOTES, code)) gaps.set(pass, { note: NOTES[code], message });
  }
  return gaps;
}
