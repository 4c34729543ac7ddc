/** The address bar. Another page or a jump adds a history entry; any other change does not. */

import { create } from "zustand";

/** `visit` counts the moves, so that going to the same path again opens it afresh. */
export const useAddress = create(() => ({ path: location.pathname, visit: 0 }));

// Browsers ignore a page that rewrites its address more than 200 times in ten seconds.
const BURST = 80;
const INTERVAL_MS = 100;
let spentUntil = 0;
let timer: ReturnType<typeof setTimeout> | undefined;

export function replaceQuery(query: string): void {
  clearTimeout(timer);
  if (query === location.search) return;
  const now = performance.now();
  const wait = spentUntil - now - BURST * INTERVAL_MS;
  if (wait > 0) {
    timer = setTimeout(() => replaceQuery(query), wait);
    return;
  }
  spentUntil = Math.max(spentUntil, now) + INTERVAL_MS;
  try {
    history.replaceState(null, "", location.pathname + query);
  } catch {
    // Safari allows fewer, and throws.
    timer = setTimeout(() => replaceQuery(query), 10 * INTERVAL_MS);
  }
}

/** Jumps that follow each other faster, as when a key is held, are undone together. */
const JUMP_MS = 150;
let lastJump = -Infinity;

/** Go to `query` on this page, so that Back returns to `left`. */
export function pushQuery(left: string, query: string): void {
  const isRepeat = performance.now() - lastJump < JUMP_MS;
  lastJump = performance.now();
  if (!isRepeat) {
    try {
      history.replaceState(null, "", location.pathname + left);
      history.pushState(null, "", location.pathname + query);
    } catch {
      // Safari's limit again. The jump is then like any other change.
    }
  }
  replaceQuery(query);
}

function arrive(): void {
  clearTimeout(timer);
  delete document.body.dataset.drawn;
  useAddress.setState(({ visit }) => ({ path: location.pathname, visit: visit + 1 }));
}

export function navigate(address: string): void {
  history.pushState(null, "", address);
  arrive();
}

let restore: (() => void) | null = null;

/** While this is set, Back and Forward within one page call it, and do not open the page afresh. */
export function onReturn(listener: typeof restore): void {
  restore = listener;
}

addEventListener("popstate", () => {
  clearTimeout(timer);
  lastJump = -Infinity;
  if (restore && location.pathname === useAddress.getState().path) restore();
  else arrive();
});
