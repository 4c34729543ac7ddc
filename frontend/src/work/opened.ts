import { create } from "zustand";
import type { GraphInfo, RunInfo } from "../api/client";

export interface Opened {
  /** The graph in view, or the one that the run in view started from. */
  readonly graph: GraphInfo | null;
  readonly run: RunInfo | null;
}

/** What the server says of the open trace, for the panels and tools that need a server. */
export const useOpened = create<Opened>(() => ({ graph: null, run: null }));
