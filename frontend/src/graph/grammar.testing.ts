import { readFileSync } from "node:fs";

const FILE = new URL("../../../passes/passlens/engine/grammar.json", import.meta.url);

/** The cases that the library's parsers follow too. */
export const GRAMMAR: {
  shapes: { dims: number[]; written: string; texts: string[] }[];
  bad_shapes: string[];
  pass_lists: { specs: string[]; texts: string[] }[];
} = JSON.parse(readFileSync(FILE, "utf8"));
