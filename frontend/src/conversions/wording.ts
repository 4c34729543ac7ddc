import type { Schemas } from "../api/client";
import { writeShape } from "../graph/shapeText";
import { bytes, counted, number } from "../ui/text";
import type { OptionInfo, Values } from "../work/runOptions";
import type { Conversion, WhatIf } from "./requests";

export function time(microseconds: number): string {
  if (microseconds >= 1000) return `${(microseconds / 1000).toFixed(2)} ms`;
  return `${microseconds.toFixed(1)} µs`;
}

export function size(count: number | null): string {
  return count === null ? "dynamic" : bytes(count);
}

export function changeOf({ change }: Pick<Conversion, "change">): string {
  return change.replace(" > ", " → ").replace(/float(?=\d)/g, "f");
}

/** A total of bytes, which is never 0 for want of a size. */
export function totalOf({
  runtime_bytes,
  dynamic,
}: {
  runtime_bytes: number;
  dynamic: number;
}): string {
  if (dynamic === 0) return bytes(runtime_bytes);
  return runtime_bytes > 0 ? `At least ${bytes(runtime_bytes)}` : "Dynamic";
}

export function savingOf({ saving, saved_conversions: fewer }: Conversion): string {
  if (fewer === null) return "A what-if will tell the saving.";
  const parts = [saving && bytes(saving), fewer > 0 && counted(fewer, "conversion")];
  return `A what-if saved ${parts.filter(Boolean).join(" and ")}.`;
}

const MAX_NAMED = 3;
const MAX_QUOTED = 200;

type Labelled = Pick<OptionInfo, "name" | "label" | "control">;

/** What a what-if changes, in a sentence. */
export function titleOf(options: WhatIf, declared: readonly Labelled[]): string {
  const { pins, supports, shapes, skip, optimize, fork_step, ...rest } = options;
  const parts = [
    ...byValue(supports, (nodes, format) => `a kernel for ${nodes} in ${format}`),
    ...byValue(pins, (nodes, pin) => `${nodes} pinned to ${pin.replace(":", " ").trim()}`),
    ...Object.entries(shapes ?? {}).map(
      ([node, shape]) =>
        `${node} of shape ${typeof shape === "string" ? shape : writeShape(shape)}`,
    ),
    skip && `${skip} switched off`,
    ...declared.map((option) => phraseOf(option, (rest as Values)[option.name])),
    optimize && "the formats that move the fewest bytes",
    fork_step && `the steps up to ${number(fork_step)} as they were`,
  ];
  return `With ${parts.filter(Boolean).join("; ") || "no change"}.`;
}

type Atc = Schemas["AtcOptions"] | undefined;

/** Of a new atc command, only what differs from the old one: a whole command hides the change. */
export function atcChanges(old: Atc, now: Atc): WhatIf {
  const [was, words] = [old?.words ?? [], now?.words ?? []];
  const flagOf = (word: string) => word.split("=")[0];
  const dropped = was.map(flagOf).filter((flag) => !words.map(flagOf).includes(flag));
  const changed = [
    ...words.filter((word) => !was.includes(word)),
    ...dropped.map((flag) => `without ${flag}`),
  ];
  const files = Object.entries(now?.files ?? {});
  return {
    atc: changed.length > 0 ? changed : undefined,
    atc_files: Object.fromEntries(files.filter(([name, text]) => old?.files?.[name] !== text)),
    gear: now?.gear === old?.gear ? undefined : (now?.gear ?? "the largest"),
  };
}

/** Any option, by the label that the server declares for it. */
function phraseOf({ label, control }: Labelled, value: unknown): string | undefined {
  if (value === undefined || value === null) return undefined;
  const name = label.toLowerCase();
  if (control === "switch") return `${name} ${value ? "on" : "off"}`;
  if (control === "table") {
    const keys = Object.keys(value);
    return keys.length > 0 ? `${name} ${keys.join(", ")}` : undefined;
  }
  const text = [value].flat().join(" ").trim();
  return `${name} ${text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text}`;
}

function byValue(
  values: Record<string, string> | null | undefined,
  say: (nodes: string, value: string) => string,
): string[] {
  const entries = Object.entries(values ?? {});
  return [...new Set(Object.values(values ?? {}))].map((value) => {
    const nodes = entries.filter((entry) => entry[1] === value).map(([node]) => node);
    const more = nodes.length > MAX_NAMED ? ` and ${nodes.length - MAX_NAMED} more` : "";
    return say(nodes.slice(0, MAX_NAMED).join(", ") + more, value);
  });
}
