/** The order in which the nodes of a union run. */

import type { Entry } from "./union";

/**
 * Every node after what it reads, and otherwise as near to graph order as can be. The wire that
 * closes a cycle is ignored. It also sets each entry's `rank`.
 */
export function executionOrder(entries: Iterable<Entry>): Entry[] {
  const order: Entry[] = [];
  const [path, nextInput]: [Entry[], number[]] = [[], []];
  const enter = (entry: Entry) => {
    if (entry.rank >= 0) return;
    entry.rank = Number.POSITIVE_INFINITY;
    path.push(entry);
    nextInput.push(0);
  };
  for (const root of entries) {
    enter(root);
    while (path.length > 0) {
      const entry = path[path.length - 1];
      const wire = entry.ins[nextInput[path.length - 1]++];
      if (wire) enter(wire.from);
      else {
        entry.rank = order.push(entry) - 1;
        path.pop();
        nextInput.pop();
      }
    }
  }
  return order;
}
