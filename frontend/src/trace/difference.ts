/** What differs between two states of a graph. */

import type { Node } from "../graph/model";
import type { Frame, Lookup } from "../graph/view";

export function sameValue(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return false;
  const [left, right] = [a as Record<string, unknown>, b as Record<string, unknown>];
  const keys = Object.keys(left);
  return (
    keys.length === Object.keys(right).length &&
    keys.every((key) => sameValue(left[key], right[key]))
  );
}

function isBlank(value: unknown): boolean {
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}

/** A snapshot leaves a default out where a patch spells it, so all blank values count as equal. */
export function differingFields(a: Node, b: Node): (keyof Node)[] {
  const fields = Object.keys({ ...a, ...b }) as (keyof Node)[];
  return fields.filter(
    (key) => !sameValue(a[key], b[key]) && !(isBlank(a[key]) && isBlank(b[key])),
  );
}

/** Only the nodes in `ids` are compared. */
export function frameBetween(before: Lookup, after: Lookup, ids: Iterable<number>): Frame {
  const [added, removed, changed] = [new Set<number>(), new Set<number>(), new Set<number>()];
  for (const id of ids) {
    const [was, now] = [before(id), after(id)];
    if (was === now) continue;
    if (!was) added.add(id);
    else if (!now) removed.add(id);
    else if (differingFields(was, now).length > 0) changed.add(id);
  }
  return { before, after, added, removed, changed };
}
