/** The trace inside the file, as `passlens.offline` wrote it. */

import { KEPT, queryClient } from "../wire/queries";

export async function readPart<T>(name: string): Promise<T> {
  try {
    const binary = atob(document.getElementById(`part-${name}`)?.textContent ?? "");
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
    const packed = new Response(bytes).body;
    return await new Response(packed?.pipeThrough(new DecompressionStream("gzip"))).json();
  } catch {
    throw new Error(`This file is damaged: its part ${name} cannot be read.`);
  }
}

/** For the parts that are asked for again and again. */
export function keptPart<T>(name: string): Promise<T> {
  return queryClient.fetchQuery({
    queryKey: ["part", name],
    queryFn: () => readPart<T>(name),
    ...KEPT,
  });
}
