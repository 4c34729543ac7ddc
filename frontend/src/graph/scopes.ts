/** Scopes: the paths, such as `layer1/attn`, under which a model groups its nodes. */

import type { Node } from "./model";

/** The scope that the file gave, or else the folder of a name such as `/layer1/attn/MatMul`. */
export function scopeOf(node: Node): string {
  const path = node.scope || node.name.slice(0, Math.max(0, node.name.lastIndexOf("/")));
  return path.replace(/^\/+|\/+$/g, "");
}

/** `a`, `a/b` and `a/b/c` for `a/b/c`. */
export function scopeChain(scope: string): string[] {
  const chain: string[] = [];
  for (let end = scope.indexOf("/"); end >= 0; end = scope.indexOf("/", end + 1)) {
    chain.push(scope.slice(0, end));
  }
  return scope ? [...chain, scope] : chain;
}

/** The scopes one level below `parent` that hold several nodes. */
function childScopes(nodes: readonly Node[], parent: string): string[] {
  const prefix = parent && `${parent}/`;
  const sizes = new Map<string, number>();
  for (const node of nodes) {
    const scope = node.constant ? "" : scopeOf(node);
    if (scope === "" || !scope.startsWith(prefix)) continue;
    const end = scope.indexOf("/", prefix.length);
    const child = end < 0 ? scope : scope.slice(0, end);
    sizes.set(child, (sizes.get(child) ?? 0) + 1);
  }
  return [...sizes].filter(([, size]) => size > 1).map(([scope]) => scope);
}

/** What "collapse all" collapses: the outermost level that has more than one scope. */
export function topScopes(nodes: readonly Node[]): string[] {
  let level = childScopes(nodes, "");
  while (level.length === 1) {
    const deeper = childScopes(nodes, level[0]);
    if (deeper.length === 0) break;
    level = deeper;
  }
  return level;
}

/** Collapse an open scope, or open a collapsed one by one level. */
export function toggleScope(
  collapsed: readonly string[],
  scope: string,
  nodes: readonly Node[],
): string[] {
  const others = collapsed.filter((each) => each !== scope && !each.startsWith(`${scope}/`));
  return [...others, ...(collapsed.includes(scope) ? childScopes(nodes, scope) : [scope])];
}
