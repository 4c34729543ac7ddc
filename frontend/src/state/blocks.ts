/** Which blocks a view has open. */

import { closedAround, isClosedBlock } from "../graph/openBlocks";
import type { BlockOptions, DiagramSource } from "../graph/view";
import { ALL_CLOSED, ALL_OPEN, type View } from "./view";

/** A change that is spread over more blocks than this opens only the first of them. */
const MOST_REVEALED = 4;

/** `shown` are the nodes that must be seen, the most important first. */
export function blockOptions(
  { scopes }: View,
  source: DiagramSource,
  shown: readonly number[] = [],
): BlockOptions {
  const start = scopes[0] === ALL_CLOSED ? "closed" : scopes[0] === ALL_OPEN ? "open" : "by size";
  const toggled = new Set<string>();
  for (const path of scopes.slice(start === "by size" ? 0 : 1)) {
    if (!toggled.delete(path)) toggled.add(path);
  }
  const options = { start, toggled: [...toggled], revealed: [] } as const;
  const revealed = new Set<string>();
  let count = 0;
  for (const id of shown) {
    const known = revealed.size;
    for (const path of closedAround(source, options, id)) revealed.add(path);
    if (revealed.size > known && ++count === MOST_REVEALED) break;
  }
  return { ...options, revealed: [...revealed].sort() };
}

/** The view with one block opened or closed, and all the others as they are on the screen. */
export function withBlock(
  view: View,
  source: DiagramSource,
  { revealed }: BlockOptions,
  path: string,
  open: boolean,
): Pick<View, "scopes" | "follow"> {
  const isClosed = isClosedBlock(source, blockOptions(view, source), path);
  const isAround = (outer: string) => path.startsWith(`${outer}/`);
  // The blocks around it stay open, even those that only the change had opened.
  const flipped = [...revealed.filter(isAround), ...(isClosed === open ? [path] : [])];
  const kept = view.scopes.filter((each) => !flipped.includes(each));
  return {
    scopes: [...kept, ...flipped.filter((each) => !view.scopes.includes(each))],
    follow: view.follow && open,
  };
}
