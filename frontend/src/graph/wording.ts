/** The words on edges, pills and weight rows. Measuring and painting both read them from here. */

import { endsDisagree } from "./conversions";
import type { Node, Port } from "./model";
import { isBlank, isTensor, physical, shapeText, shortDtype } from "./ports";
import { CODE, fitText, textWidth } from "./text";
import type { Entry } from "./union";

/** A stretch of monospaced text. A `format` is drawn in its colour; a `warning` is the mark. */
export interface Run {
  readonly text: string;
  readonly tone: "format" | "plain" | "muted" | "warning";
}

export type Line = readonly Run[];

export const WARNING: Run = { text: "  ", tone: "warning" };
const LONGEST_RUN = 200;
const LONGEST_VALUE = 130;
/** A longer list of fractions is a trained weight, whose shape says more than its values. */
const MOST_FRACTIONS = 3;

const run = (tone: Run["tone"], text: string): Run => ({
  tone,
  text: text.length > 16 ? fitText(text, CODE, LONGEST_RUN) : text,
});

export function lineWidth(line: Line): number {
  let width = 0;
  for (const each of line) width += textWidth(each.text, CODE);
  return width;
}

export function lineText(line: Line): string {
  return line.map((each) => each.text).join("");
}

/** `NC1HWC0 f16`, or nothing for an end of which nothing is known. */
export function kindLine(port: Port): Line {
  if (isBlank(port)) return [];
  if (!isTensor(port)) return [run("muted", port.dtype ?? "")];
  const { format, dtype } = physical(port);
  return [run("format", format), run("plain", ` ${shortDtype(dtype)}`)];
}

export function shapeLine(port: Port, lead = ""): Line {
  const shape = isTensor(port) && dimsText(port);
  return shape ? [run("muted", lead + shape)] : [];
}

/** A lone dim gets brackets, or it would read as a value. */
function dimsText(port: Port): string {
  const { shape } = physical(port);
  return shape?.length === 1 && shape[0] !== -2 ? `[${shapeText(shape)}]` : shapeText(shape);
}

/** What a conversion turns into what: the formats, the dtypes, or both. */
export function conversionLine(node: Node): Line {
  const ends = [node.inputs?.[0]?.port ?? {}, node.outputs?.[0] ?? {}];
  if (ends.every(isBlank)) return [];
  const [from, to] = ends.map(physical);
  const formats = from.format !== to.format && !ends.some(isBlank);
  const dtypes = from.dtype !== to.dtype || (!formats && node.op === "Cast");
  const [before, after] = [from, to].map((side) => {
    const dtype = shortDtype(side.dtype);
    if (!dtypes) return [run("format", side.format)];
    return formats
      ? [run("format", side.format), run("plain", ` ${dtype}`)]
      : [run("plain", dtype)];
  });
  return [...before, run("muted", " → "), ...after];
}

/** A small constant's value, if it is short enough to read at a glance. */
export function valueText(node: Node): string | undefined {
  const value = node.constant?.value;
  if (value === undefined || value === null) return undefined;
  if (Array.isArray(value) && (value.length > 8 || Array.isArray(value[0]))) return undefined;
  if (Array.isArray(value) && value.length > MOST_FRACTIONS && value.some(isFraction))
    return undefined;
  const item = (each: unknown) => String(isFraction(each) ? +each.toPrecision(4) : each);
  const text = Array.isArray(value) ? `[${value.map(item).join(",")}]` : item(value);
  return textWidth(text, CODE) <= LONGEST_VALUE ? text : undefined;
}

function isFraction(value: unknown): value is number {
  return typeof value === "number" && !Number.isInteger(value);
}

/** How a folded weight is made: `Unsqueeze(ConstantOfShape([64]))`. It is a few ops deep at most. */
function recipeText({ node, ins }: Entry): string {
  if (!node.constant) return `${node.op}(${ins.map((wire) => recipeText(wire.from)).join(", ")})`;
  const port = node.outputs?.[0] ?? {};
  return (
    valueText(node) ?? (port.shape ? `${shortDtype(port.dtype)} ${dimsText(port)}` : node.name)
  );
}

/** A version of a folded weight, and what its consumer expects of it where that differs. */
export function weightLine(entry: Entry, weight: Node, expected: Port): Line {
  const own = weight.outputs?.[0] ?? {};
  const port = isBlank(own) ? expected : own;
  const value = valueText(weight);
  const content = value ? [run("muted", ` = ${value}`)] : shapeLine(port, " ");
  const line = [...kindLine(port), ...content];
  if (line.length === 0) return [run("muted", weight.constant ? weight.name : recipeText(entry))];
  if (!weight.constant) line.push(run("muted", ` from ${weight.op}`));
  if (!endsDisagree(port, expected)) return line;
  return [...line, run("muted", " "), WARNING, ...kindLine(expected)];
}
