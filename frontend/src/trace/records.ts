/** Steps and summaries as the server sends them (`passlens.engine.records` and `.trace`). */

import type { Input, Node, Port } from "../graph/model";

export interface Reason {
  readonly code: string;
  readonly text: string;
  readonly facts?: Readonly<Record<string, unknown>>;
}

/** New values for some fields of a node. `input` and `output` replace single ports by index. */
export type Patch = Partial<Omit<Node, "id">> & {
  readonly input?: Readonly<Record<number, Input>>;
  readonly output?: Readonly<Record<number, Port>>;
};

export type Edit =
  | { readonly kind: "add"; readonly node: Node; readonly origins?: readonly number[] }
  | { readonly kind: "remove"; readonly node: Node; readonly replaced_by?: readonly number[] }
  | { readonly kind: "change"; readonly id: number; readonly before: Patch; readonly after: Patch };

export interface Step {
  readonly index: number;
  readonly pass: string;
  readonly rule: string;
  readonly line: number;
  readonly reason: Reason;
  /** The name of the node that the rule was looking at. */
  readonly node: string | null;
  readonly added: readonly string[];
  readonly removed: readonly string[];
  readonly changed: readonly string[];
  readonly edits: readonly Edit[];
  readonly transdata: number;
  readonly casts: number;
  readonly exactness?: "exact" | "reassociating" | "precision-changing";
  readonly failed?: boolean;
}

/** One pass of a run, or one stage of a dump. The counts hold after it. */
export interface Pass {
  readonly name: string;
  readonly first_step: number;
  readonly steps: number;
  readonly nodes: number;
  readonly transdata: number;
  readonly casts: number;
}

export interface Notice {
  readonly code: string;
  readonly message: string;
  readonly node?: string | null;
  readonly step?: number;
  readonly pass?: string | null;
}

export type Status = "queued" | "running" | "done" | "failed" | "cancelled" | "interrupted";

export interface Summary {
  readonly status: Status;
  readonly steps: number;
  readonly passes: readonly Pass[];
  readonly warnings: readonly Notice[];
  readonly error: Omit<Notice, "code"> | null;
  readonly results?: Readonly<Record<string, unknown>>;
}

export interface Decline {
  readonly step: number;
  readonly pass: string;
  readonly node: string;
  readonly reason: Reason;
}

export interface RuleSource {
  readonly file: string;
  readonly first_line: number;
  readonly text: string;
}

/** The numbers of TransData and Cast at every step, from step 0. */
export interface Counts {
  readonly transdata: readonly number[];
  readonly casts: readonly number[];
}

export function isUnderWay(status: Status): boolean {
  return status === "queued" || status === "running";
}

export function editedId(edit: Edit): number {
  return edit.kind === "change" ? edit.id : edit.node.id;
}

/** The error that a compiler reports, in the dump that it writes when inference fails. */
export function culpritOf({ warnings }: Summary): Notice | undefined {
  return warnings.find(({ code }) => code === "inference-failed");
}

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
