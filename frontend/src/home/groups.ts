/** Recent work as the home page lists it: each graph with its runs, and each dump or trace file. */

import type { GraphInfo, RunInfo } from "../api/client";
import { groupBy } from "../ui/groupBy";

type Dated = Pick<GraphInfo, "id" | "name" | "created">;
type Run = Dated & Pick<RunInfo, "graph_id">;

export interface Group<G = GraphInfo, R = RunInfo> {
  readonly head: G | R;
  readonly runs: readonly R[];
  /** Those of `runs` that match the filter. */
  readonly shown: readonly R[];
}

const timeOf = ({ created }: Dated) => Date.parse(created);

/** The group with the newest graph or run comes first. */
export function groupsOf<G extends Dated, R extends Run>(
  graphs: readonly G[],
  runs: readonly R[],
): Group<G, R>[] {
  const newestFirst = runs.toSorted((a, b) => timeOf(b) - timeOf(a));
  const byGraph = groupBy(newestFirst, (run) => run.graph_id ?? "");
  return [...graphs, ...(byGraph.get("") ?? [])]
    .map((head) => ({ head, runs: byGraph.get(head.id) ?? [], shown: byGraph.get(head.id) ?? [] }))
    .sort((a, b) => timeOf(b.runs[0] ?? b.head) - timeOf(a.runs[0] ?? a.head));
}

/** Every word must be in the text of the group's head or of one run. */
export function filtered<G, R>(
  groups: readonly Group<G, R>[],
  filter: string,
  textOf: (work: G | R, among: readonly R[]) => string,
): readonly Group<G, R>[] {
  const words = filter.toLowerCase().match(/\S+/g);
  if (!words) return groups;
  const fits = (text: string) => words.every((word) => text.toLowerCase().includes(word));
  return groups.flatMap((group) => {
    const head = textOf(group.head, []);
    if (fits(head)) return group;
    const shown = group.runs.filter((run) => fits(`${head} ${textOf(run, group.runs)}`));
    return shown.length > 0 ? { ...group, shown } : [];
  });
}
