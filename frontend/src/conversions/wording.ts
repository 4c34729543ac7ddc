import { writeShape } from "../graph/shapeText";
import { bytes, number } from "../ui/text";
import type { Conversion, WhatIf } from "./requests";

export function time(microseconds: number): string {
  if (microseconds >= 1000) return `${(microseconds / 1000).toFixed(2)} ms`;
  return `${microseconds.toFixed(1)} µs`;
}

export function size(count: number | null): string {
  return count === null ? "dynamic" : bytes(count);
}

export function changeOf({ change }: Conversion): string {
  return change.replace(" > ", " → ").replace(/float(?=\d)/g, "f");
}

const MAX_NAMED = 3;

/** What a what-if changes, in a sentence. */
export function titleOf({ pins, supports, shapes, skip, ...rest }: WhatIf): string {
  const parts = [
    ...byValue(supports, (nodes, format) => `a kernel for ${nodes} in ${format}`),
    ...byValue(pins, (nodes, pin) => `${nodes} pinned to ${pin.replace(":", " ").trim()}`),
    ...Object.entries(shapes ?? {}).map(
      ([node, shape]) =>
        `${node} of shape ${typeof shape === "string" ? shape : writeShape(shape)}`,
    ),
    skip && `${skip} switched off`,
    rest.target,
    rest.precision,
    rest.optimize && "the formats that move the fewest bytes",
    rest.fork_step && `a start from step ${number(rest.fork_step)}`,
  ];
  return `With ${parts.filter(Boolean).join("; ")}.`;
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
