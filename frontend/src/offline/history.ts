/** A node's history, as `passlens.analysis.history` assembles it. */

import type { History, HistoryEntry } from "../trace/records";
import { type Edit, editedId, type Step } from "../trace/records";

/** From this step on, the node of this id has this name. */
export type Naming = readonly [step: number, id: number, name: string];

function told(edit: Edit): [HistoryEntry["kind"], readonly number[]] {
  if (edit.kind === "add") return ["created", edit.origins ?? []];
  if (edit.kind === "change") return ["changed", []];
  return [edit.replaced_by?.length ? "replaced" : "removed", edit.replaced_by ?? []];
}

/** `touching` gives, in order, at least the steps that edit the nodes of these names. */
export async function assembleHistory(
  node: string,
  namings: readonly Naming[],
  touching: (names: ReadonlySet<string>) => Promise<readonly Step[]>,
): Promise<History> {
  const ids = new Set(namings.filter(([, , name]) => name === node).map(([, id]) => id));
  if (ids.size === 0) throw new Error(`no step of the trace has a node named '${node}'`);
  const own = namings.filter(([, id]) => ids.has(id));
  const found = (await touching(new Set(own.map(([, , name]) => name)))).flatMap((step) =>
    step.edits.filter((edit) => ids.has(editedId(edit))).map((edit) => ({ step, edit })),
  );
  const named = [...ids, ...found.flatMap(({ edit }) => told(edit)[1])];
  const byId = new Map<number, Naming[]>(named.map((id) => [id, []]));
  for (const naming of namings) byId.get(naming[1])?.push(naming);
  const entries = found.map(({ step: { index, pass, rule, reason }, edit }) => {
    const nameOf = (id: number) => byId.get(id)?.findLast(([since]) => since <= index)?.[2] ?? "";
    const [kind, others] = told(edit);
    const related = [...new Set(others.map(nameOf))].filter(Boolean);
    return { step: index, kind, node: nameOf(editedId(edit)), related, pass, rule, reason };
  });
  return { in_input: own[0][0] === 0, entries };
}
