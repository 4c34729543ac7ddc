/**
 * Parsing a snapshot while it arrives. The text of a large one would double the tab's memory, and
 * can be longer than a string may be.
 */

import { create } from "zustand";
import type { Node, Snapshot } from "../graph/model";

const START = '"nodes":[';
/** Between two nodes; or else inside one, in an attribute that happens to look alike. */
const SEAM = '},{"id":';

/** How many nodes of the latest snapshot have come, without the synthetic ones. */
export const useNodesLoaded = create(() => 0);

export async function parseSnapshot(pieces: AsyncIterable<string>): Promise<Snapshot> {
  const batches: Node[][] = [];
  let [head, rest, enough, loaded] = ["", "", 0, 0];
  for await (const piece of pieces) {
    rest += piece;
    if (rest.length < enough) continue;
    if (!head && rest.includes(START)) {
      head = rest.slice(0, rest.indexOf(START) + START.length);
      rest = rest.slice(head.length);
    }
    const seam = head ? rest.lastIndexOf(SEAM) : -1;
    const batch = seam < 0 ? undefined : wholeNodes(rest.slice(0, seam + 1));
    if (batch) {
      batches.push(batch);
      for (const node of batch) if (!node.synthetic) loaded++;
      useNodesLoaded.setState(loaded, true);
      rest = rest.slice(seam + 2);
    }
    // Waiting for twice as much keeps the time linear, however long one node is.
    enough = batch ? 0 : 2 * rest.length;
  }
  const snapshot: Snapshot = JSON.parse(head + rest);
  return { ...snapshot, nodes: ([] as Node[]).concat(...batches, snapshot.nodes) };
}

/** Undefined if the text ends inside a node. */
function wholeNodes(text: string): Node[] | undefined {
  try {
    return JSON.parse(`[${text}]`);
  } catch {
    return undefined;
  }
}
