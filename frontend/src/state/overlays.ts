/** What features lay over the drawing, the scrubber and the step list, while they are mounted. */

import { useEffect } from "react";
import { create, type StoreApi } from "zustand";
import type { Heat } from "../graph/view";

/** A line on the scrubber, on a scale of its own. */
export interface Series {
  readonly name: string;
  /** Any CSS colour. */
  readonly color: string;
  /** Steps and their values, in order. A value holds until the next. */
  readonly points: readonly (readonly [step: number, value: number])[];
  readonly scale?: "log";
  format(value: number): string;
}

/** Steps that get a tick on the scrubber and a dot in the step list. */
export interface Marks {
  readonly color: string;
  /** The tooltip of each step. */
  readonly steps: ReadonlyMap<number, string>;
}

function useListed<T>(store: StoreApi<readonly T[]>, item: T | null | undefined): void {
  useEffect(() => {
    if (!item) return;
    store.setState((all) => [...all, item], true);
    return () => store.setState((all) => all.filter((each) => each !== item), true);
  }, [store, item]);
}

function overlay<T>() {
  const useAll = create<readonly T[]>(() => []);
  return { useAll, useShown: (useListed<T>).bind(null, useAll) };
}

/** Of several heats, the drawing takes the latest. */
export const heats = overlay<Heat>();
export const series = overlay<Series>();
export const marks = overlay<Marks>();
