/** A node's history as the server sends it (`passlens.analysis.history`). */

import type { Reason } from "../trace/records";

export interface HistoryEntry {
  readonly step: number;
  readonly kind: "created" | "changed" | "replaced" | "removed";
  /** The node's name in that step. */
  readonly node: string;
  /** What a created node came from, or what took a replaced node's place. */
  readonly related: readonly string[];
  readonly pass: string;
  readonly rule: string;
  readonly reason: Reason;
}

export interface History {
  readonly in_input: boolean;
  readonly entries: readonly HistoryEntry[];
}
