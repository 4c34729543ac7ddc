/** The address bar. Moving to another page adds a history entry; changing the view does not. */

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

function arrive(): void {
  clearTimeout(timer);
  delete document.body.dataset.drawn;
  useAddress.setState(({ visit }) => ({ path: location.pathname, visit: visit + 1 }));
}

export function navigate(address: string): void {
  history.pushState(null, "", address);
  arrive();
}

addEventListener("popstate", arrive);
