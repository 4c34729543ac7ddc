/** The trace inside the file, as `passlens.offline` wrote it. */

import { KEPT, queryClient } from "../wire/queries";

/** A graph at step `stop`, the lines `start` to `stop` of a series, or an index of those steps. */
export interface Piece {
  readonly name: string;
  readonly kind: "graph" | "steps" | "declines" | "transdata" | "casts" | "index";
  readonly start: number;
  readonly stop: number;
}

async function read<T>(name: string, parse: (text: string) => T): Promise<T> {
  try {
    const binary = atob(document.getElementById(`part-${name}`)?.textContent ?? "");
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
    const unpacked = new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"));
    return parse(await new Response(unpacked).text());
  } catch {
    throw new Error(`This file is damaged: its part ${name} cannot be read.`);
  }
}

export function readPart<T>(name: string): Promise<T> {
  return read(name, JSON.parse);
}

/** A chunk of a series, which has one value a line. */
export function readLines<T>({ name }: Piece): Promise<T[]> {
  return read(name, (text) => JSON.parse(`[${text.replaceAll("\n", ",")}]`));
}

/** For what is asked for again and again. */
export function kept<T>(name: string, make: (name: string) => Promise<T> = readPart): Promise<T> {
  return queryClient.fetchQuery({ queryKey: ["part", name], queryFn: () => make(name), ...KEPT });
}
