/** What the user has chosen about the conversions of the open trace. */

import { useCallback, useMemo } from "react";
import { create } from "zustand";
import { useViewer } from "../state/viewer";
import { isUnderWay } from "../trace/records";
import { useLoaded, useSettled } from "../ui/async";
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
import { titleOf } from "./wording";

/** The form, with a node to start from; or a run, to be shown beside its parent. */
export type WhatIfDialog = { node: string | null } | { title: string; runId: string };

interface State {
  readonly scope: "result" | "step";
  readonly order: Order;
  readonly isGrouped: boolean;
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

let latest: { key: string; profile: Profile | null; result: Promise<Explanation> } | null = null;

/** The panel, the node's section and the heat all want the same one. */
export function explanationOf(subject: Subject, profile: Profile | null): Promise<Explanation> {
  const key = `${subject.id} ${subject.step} ${useOpened.getState().run?.status}`;
  if (latest?.key !== key || latest.profile !== profile) {
    const result = fetchConversions(subject, profile, "json").then((reply) => reply.json());
    latest = { key, profile, result };
    result.catch(() => {
      if (latest?.result === result) latest = null;
    });
  }
  return latest.result;
}

export function useExplanation() {
  const scope = useConversions((state) => state.scope);
  const profile = useConversions((state) => state.profile);
  const viewed = useSettled(useViewer((state) => state.view.step));
  const { kind, id, step = 0 } = subjectOf(useOpened(), scope, viewed) ?? {};
  const subject = useMemo(() => (kind && id ? { kind, id, step } : null), [kind, id, step]);
  const load = useCallback(
    async () => subject && { subject, explanation: await explanationOf(subject, profile) },
    [subject, profile],
  );
  return useLoaded(load);
}

export async function tryWhatIf(options: WhatIf): Promise<void> {
  const subject = subjectOf(useOpened.getState(), "step", 0);
  if (!subject) return;
  const { id } = await startWhatIf(subject, options);
  useConversions.setState({ dialog: { title: titleOf(options), runId: id } });
}
