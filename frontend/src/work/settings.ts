/** From the settings that a run had to the options that ask for them again. */

import type { Schemas } from "../api/client";

type Settings = Schemas["Settings"];

export const SWITCHES = {
  reset: [
    "Reset a compiled graph",
    "Remove its conversions and device formats first, and plan them anew.",
  ],
  optimize: ["Optimize formats", "Choose the formats that move the fewest bytes."],
  verify_each: ["Verify each step", "Stop at the first step that breaks the graph."],
  check_numerics: [
    "Check numerics",
    "Evaluate every step on the CPU, and stop at the first that changes the numbers. Slower.",
  ],
} as const;

export type Switch = keyof typeof SWITCHES;
export type Switches = Partial<Record<Switch, boolean>>;

export function switchesOf(settings: Settings | undefined): Record<Switch, boolean> {
  const has = (pass: string) => settings?.passes.some((spec) => spec.split("{")[0] === pass);
  return {
    reset: Boolean(has("reset")),
    optimize: Boolean(has("optimize-formats")),
    verify_each: Boolean(settings?.verify_each),
    check_numerics: Boolean(settings?.numerics),
  };
}

/** What a what-if asked of single nodes. */
export function wishesOf(settings: Settings | undefined) {
  const pins = Object.entries(settings?.pins ?? {}).map(([node, { format, dtype }]) => [
    node,
    (format ?? "") + (dtype ? `:${dtype}` : ""),
  ]);
  return {
    pins: Object.fromEntries(pins) as Record<string, string>,
    supports: settings?.supports ?? {},
  };
}
