/** The breakpoints that this browser remembers, the steps at which they stop, and continuing. */

import { useQueries } from "@tanstack/react-query";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { traceQuery } from "../state/traceQuery";
import { goToPlace, useViewer } from "../state/viewer";
import { isUnderWay, type Status } from "../trace/records";
import type { Trace } from "../trace/trace";
import { remark } from "../ui/Alerts";
import { queryClient } from "../wire/queries";
import { useOpened } from "../work/opened";
import { fullPassNames } from "./shownNames";

export interface Breakpoint {
  readonly text: string;
  readonly isOn: boolean;
}

const LISTS_KEPT = 50;
const NONE: readonly Breakpoint[] = [];

const useLists = create<{ lists: Record<string, readonly Breakpoint[]> }>()(
  persist(() => ({ lists: {} }), { name: "passlens-breakpoints" }),
);

/** All the runs of a graph share a list, so that it is still there after running again. */
function listKey(): string {
  const graphId = useOpened.getState().run?.graph_id;
  return graphId ? `/graphs/${graphId}` : location.pathname;
}

export function useBreakpoints(): readonly Breakpoint[] {
  return useLists(({ lists }) => lists[listKey()] ?? NONE);
}

function current(): readonly Breakpoint[] {
  return useLists.getState().lists[listKey()] ?? NONE;
}

function keep(list: readonly Breakpoint[]): void {
  const others = Object.entries(useLists.getState().lists).filter(([key]) => key !== listKey());
  useLists.setState({
    lists: Object.fromEntries([...others, [listKey(), list]].slice(-LISTS_KEPT)),
  });
}

export function setBreakpoint(text: string, isOn = true): void {
  const isKnown = current().some((each) => each.text === text);
  const list = isKnown ? current() : [...current(), { text, isOn }];
  keep(list.map((each) => (each.text === text ? { text, isOn } : each)));
}

export function removeBreakpoint(text: string): void {
  keep(current().filter((each) => each.text !== text));
}

export function toggleBreakpoint(text: string): void {
  if (current().some((each) => each.text === text && each.isOn)) removeBreakpoint(text);
  else setBreakpoint(text);
}

type Steps = readonly number[];

function hitsQuery(trace: Trace | null, status: Status, text: string) {
  return traceQuery(trace, ["hits", text, status], async (source) => {
    const all = [text, ...fullPassNames(text, useViewer.getState().summary.passes)];
    const lists = await Promise.all(all.map((each) => source.hits(each)));
    return [...new Set(lists.flat())].sort((a, b) => a - b);
  });
}

const dataOfEach = (results: { data?: Steps }[]) => results.map(({ data }) => data);

/** The steps at which each breakpoint stops, once known. A failure shows when the user continues. */
export function useHits(texts: readonly string[]): (Steps | undefined)[] {
  const trace = useViewer((state) => state.trace);
  const status = useViewer((state) => state.summary.status);
  const enabled = status !== "queued";
  return useQueries({
    queries: texts.map((text) => ({ ...hitsQuery(trace, status, text), enabled })),
    combine: dataOfEach,
  });
}

/** The steps at which a breakpoint stops. Once a run has ended, this waits for no server. */
export function hitsOf(text: string): Promise<Steps> {
  const { trace, summary } = useViewer.getState();
  const staleTime = isUnderWay(summary.status) ? 0 : Infinity;
  return queryClient.fetchQuery({ ...hitsQuery(trace, summary.status, text), staleTime });
}

/** Go to the nearest step at which a breakpoint stops. If there is none, stay and say so. */
export async function resume(direction: "forward" | "back"): Promise<void> {
  const opened = useViewer.getState().trace;
  const texts = current().flatMap(({ text, isOn }) => (isOn ? text : []));
  const lists = await Promise.all(texts.map(hitsOf));
  const { trace, view, summary } = useViewer.getState();
  if (trace !== opened) return;
  const stop =
    direction === "forward"
      ? Math.min(...lists.flatMap((all) => all.find((n) => n > view.step) ?? []))
      : Math.max(...lists.flatMap((all) => all.findLast((n) => n < view.step) ?? []));
  if (!Number.isFinite(stop)) {
    const where = `${direction === "forward" ? "after" : "before"} step ${view.step}`;
    const soFar = direction === "forward" && isUnderWay(summary.status) ? " so far" : "";
    return remark(
      texts.length > 0
        ? `No breakpoint is hit ${where}${soFar}.`
        : "No breakpoint is on. Press b to set one.",
    );
  }
  // A warning may be about another node than its step is.
  const isWarned = texts.some((text, at) => /^warning/i.test(text) && lists[at].includes(stop));
  goToPlace(stop, isWarned ? summary.warnings.find(({ step }) => step === stop)?.node : null);
}
