/** Keys. A component declares those it handles, and `?` lists the ones that are mounted. */

import { useEffect, useEffectEvent } from "react";
import { create } from "zustand";

export interface Shortcut {
  /** A `KeyboardEvent.key`; named keys may have the prefix `Shift+`. */
  readonly key: string;
  readonly label: string;
  readonly run: () => void;
}

export const useShortcuts = create<readonly Shortcut[]>(() => []);

export function useShortcut(key: string, label: string, action: () => void): void {
  const run = useEffectEvent(action);
  useEffect(() => {
    const shortcut = { key, label, run: () => run() };
    useShortcuts.setState((all) => [...all, shortcut], true);
    return () => useShortcuts.setState((all) => all.filter((each) => each !== shortcut), true);
  }, [key, label]);
}

const TYPING = `textarea, select, [contenteditable],
  input:not([type=checkbox], [type=radio], [type=range])`;

/** Space presses a button that Tab reached, but not one that has the focus from a click. */
let isTabbing = false;
addEventListener("pointerdown", () => {
  isTabbing = false;
});

function belongsToControl({ target, key }: KeyboardEvent): boolean {
  if (!(target instanceof Element)) return false;
  isTabbing ||= key === "Tab";
  const pressable = isTabbing ? "button, input, summary" : "[type=checkbox]";
  return Boolean(target.closest(TYPING) || (key === " " && target.closest(pressable)));
}

addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  // The focus may have left an open dialog, if the element that had it is gone.
  if (belongsToControl(event) || document.querySelector("dialog[open]")) return;
  if (event.key === "Escape" && document.querySelector(":popover-open")) return;
  const key = event.shiftKey && event.key.length > 1 ? `Shift+${event.key}` : event.key;
  const shortcut = useShortcuts.getState().findLast((each) => each.key === key);
  if (!shortcut) return;
  event.preventDefault();
  if (key === " " && event.target instanceof HTMLElement) event.target.blur();
  shortcut.run();
});
