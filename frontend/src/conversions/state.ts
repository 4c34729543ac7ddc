/** What the user has chosen about the conversions of the open trace. */

import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { create } from "zustand";
import { optionsQuery } from "../api/catalog";
import { useViewer } from "../state/viewer";
import { isUnderWay } from "../trace/records";
import { useSettled } from "../ui/useSettled";
import { queryClient } from "../wire/queries";
import { type Opened, useOpened } from "../work/opened";
import {
  type Explanation,
  fetchConversions,
  type Optimum,
  type Profile,
  type Subject,
  startWhatIf,
  type WhatIf,
} from "./requests";
import type { Order } from "./rows";
import { atcChanges, titleOf } from "./wording";

/** The form, with a node to start from; a run to show beside its parent; or both, if the form made it. */
export type WhatIfDialog = { node: string | null } | { title: string; runId: string };

interface State {
  readonly scope: "result" | "step";
  readonly order: Order;
  readonly isGrouped: boolean;
  /** The groups of repeats that show their conversions, each by its first. */
  readonly opened: readonly string[];
  readonly chosen: string | null;
  readonly profile: Profile | null;
  /** From a what-if with the optimiser, where the open run had none. */
  readonly optimum: Optimum | null;
  readonly dialog: WhatIfDialog | null;
}

const FRESH: State = {
  scope: "result",
  order: { by: "cost", isReversed: false },
  isGrouped: true,
  opened: [],
  chosen: null,
  profile: null,
  optimum: null,
  dialog: null,
};

export const useConversions = create<State>(() => FRESH);

const idOf = ({ run, graph }: Opened) => (run ?? graph)?.id;

useOpened.subscribe((now, before) => {
  if (idOf(now) !== idOf(before)) useConversions.setState(FRESH);
});

export function hasServer(): boolean {
  return idOf(useOpened.getState()) !== undefined;
}

/** Null while a run's result is not there yet. */
function subjectOf({ run, graph }: Opened, scope: State["scope"], step: number): Subject | null {
  if (!run) return graph && { kind: "graphs", id: graph.id, step: 0 };
  if (scope === "step") return { kind: "runs", id: run.id, step: Math.min(step, run.steps) };
  return isUnderWay(run.status) ? null : { kind: "runs", id: run.id, step: run.steps };
}

/** The explanation of a subject, together with that subject. Null if there is no subject yet. */
export function explanationQuery(subject: Subject | null, profile: Profile | null) {
  return queryOptions({
    queryKey: ["explanation", subject, useOpened.getState().run?.status, profile?.pickedAt],
    queryFn: async ({ signal }) => {
      if (!subject) return null;
      const reply = await fetchConversions(subject, profile, "json", signal);
      const explanation: Explanation = await reply.json();
      return { subject, explanation };
    },
  });
}

export function cancelExplanation(): void {
  void queryClient.cancelQueries({ queryKey: ["explanation"] });
}

/** The last answer stays until the next one comes. */
export function useExplanation() {
  const scope = useConversions((state) => state.scope);
  const profile = useConversions((state) => state.profile);
  const viewed = useSettled(useViewer((state) => state.view.step));
  const subject = subjectOf(useOpened(), scope, viewed);
  return useQuery({ ...explanationQuery(subject, profile), placeholderData: keepPreviousData });
}

export async function tryWhatIf(options: WhatIf, heading?: string): Promise<void> {
  const subject = subjectOf(useOpened.getState(), "step", 0);
  if (!subject) return;
  const declared = await queryClient.fetchQuery(optionsQuery);
  const { id, settings } = await startWhatIf(subject, options);
  const atc = atcChanges(useOpened.getState().run?.settings.atc, settings.atc);
  const named = options.atc === undefined ? options : { ...options, ...atc };
  const fork_step = options.fork_step ?? settings.fork?.step;
  const title = heading ?? titleOf({ ...named, fork_step }, declared);
  useConversions.setState(({ dialog }) => ({ dialog: { ...dialog, title, runId: id } }));
}
