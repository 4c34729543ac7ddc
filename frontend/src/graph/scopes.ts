/** Scopes: the paths, such as `layer1/attn`, under which a model groups its nodes. */

import type { Node } from "./model";

/** The scope that the file gave, or else the folder of a name such as `/layer1/attn/MatMul`. */
export function scopeOf({ scope, name }: Node): string {
  const path = scope || name.slice(0, Math.max(0, name.lastIndexOf("/")));
  return path.startsWith("/") || path.endsWith("/") ? path.replace(/^\/+|\/+$/g, "") : path;
}
