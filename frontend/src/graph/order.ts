/** The order in which the nodes of a union run. */

import type { Entry, Wire } from "./union";

/** Ranks that are not final. They are small integers, which an engine stores without a box. */
export const UNSEEN = -1;
const ON_PATH = -2;

/**
 * Every node after what it reads, and otherwise as near to graph order as can be. The wire that
 * closes a cycle is ignored. It also sets each entry's `rank`.
 */
export function executionOrder(entries: readonly Entry[]): Entry[] {
  const order: Entry[] = [];
  const [path, nextInput]: [Entry[], number[]] = [[], []];
  const enter = (entry: Entry) => {
    if (entry.rank !== UNSEEN) return;
    entry.rank = ON_PATH;
    path.push(entry);
    nextInput.push(0);
  };
  for (const root of entries) {
    if (root.rank === UNSEEN && root.ins.every(isFromRanked)) root.rank = order.push(root) - 1;
    else enter(root);
    while (path.length > 0) {
      const entry = path[path.length - 1];
      const input = nextInput[path.length - 1]++;
      if (input < entry.ins.length) enter(entry.ins[input].from);
      else {
        entry.rank = order.push(entry) - 1;
        path.pop();
        nextInput.pop();
      }
    }
  }
  return order;
}

function isFromRanked(wire: Wire): boolean {
  return wire.from.rank >= 0;
}
