/** Breakpoints, as `passlens.analysis.breakpoints` reads them. Both follow cases.json. */

import { splitDims } from "../graph/shapeText";
import { matchesPieces } from "../trace/wildcards";

const KINDS = "pass rule node added removed format dtype shape warning".split(" ");
const SHAPE = /^(dynamic|scalar|(-?\d+|\*)(,(-?\d+|\*))*)$/;

/** From each other spelling to the usual one. */
export type Spellings = Readonly<Record<"dtype" | "format", Readonly<Record<string, string>>>>;

export interface Pattern {
  readonly kind: string;
  /** Split at each `*`. In lower case, unless it is for a node's name. */
  readonly pieces: readonly string[];
}

export function parseBreakpoint(text: string, spellings: Spellings): Pattern {
  const refusal = (why: string) => new Error(`cannot read the breakpoint '${text}': ${why}`);
  const usual = (table: keyof Spellings, key: string) =>
    Object.hasOwn(spellings[table], key) ? spellings[table][key] : undefined;
  const [word, ...rest] = text.split(":");
  const kind = word.trim().toLowerCase();
  if (!KINDS.includes(kind))
    throw refusal(`unknown kind '${word.trim()}'; the choices are: ${KINDS.join(", ")}`);
  let pattern = rest.join(":").trim() || (kind === "warning" ? "*" : "");
  if (!pattern) throw refusal(`say which after the colon, or write ${kind}:* for any`);
  if (kind === "format") {
    pattern = usual("format", pattern.toUpperCase().replace(/^FORMAT_/, "")) ?? pattern;
  } else if (kind === "dtype" && !pattern.includes("*")) {
    const key = pattern.toLowerCase().replace(/^dt_/, "");
    const dtype = /^unknown\d+$/.test(key) ? key : usual("dtype", key);
    if (!dtype) throw refusal(`unknown dtype '${pattern}'`);
    pattern = dtype;
  } else if (kind === "shape") {
    pattern = splitDims(pattern.toLowerCase()).join(",") || "scalar";
    if (!SHAPE.test(pattern))
      throw refusal("write dims such as 1,3,?,? or *,7,7, or else dynamic or scalar");
  }
  return { kind, pieces: (kind === "node" ? pattern : pattern.toLowerCase()).split("*") };
}

export function matches({ kind, pieces }: Pattern, given: string): boolean {
  return matchesPieces(pieces, kind === "node" ? given : given.toLowerCase());
}
