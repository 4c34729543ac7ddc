/** Steps and summaries as the server sends them (`passlens.engine.records` and `.trace`). */

import type { Wire } from "../wire/schemas";

export type Step = Wire<"StepRecord">;
export type Reason = Wire<"Reason">;
export type Edit = Step["edits"][number];
/** New values for some fields of a node. `input` and `output` replace single ports by index. */
export type Patch = Wire<"Patch">;
/** One pass of a run, or one stage of a dump. The counts hold after it. */
export type Pass = Wire<"PassEntry">;
export type Notice = Wire<"Notice">;
export type Decline = Wire<"Decline">;
export type RuleSource = Wire<"RuleSource">;
/** The numbers of TransData and Cast at every step, from step 0. */
export type Counts = Wire<"Counts">;
export type HistoryEntry = Wire<"HistoryEntry">;
export type History = Pick<Wire<"History">, "in_input" | "entries">;

/** What the viewer needs to know of a run. A plain graph has one too, without steps. */
export type Summary = Pick<
  Wire<"RunInfo">,
  "status" | "steps" | "passes" | "warnings" | "error" | "results"
>;
export type Status = Summary["status"];

export function isUnderWay(status: Status): boolean {
  return status === "queued" || status === "running";
}

export function editedId(edit: Edit): number {
  return edit.kind === "change" ? edit.id : edit.node.id;
}

/** The error that a compiler reports, in the dump that it writes when inference fails. */
export function inferenceFailureOf({ warnings }: Summary): Notice | undefined {
  return warnings.find(({ code }) => code === "inference-failed");
}
