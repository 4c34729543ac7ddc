/** The breakpoints that this browser remembers, the steps at which they stop, and continuing. */

import { create } from "zustand";
import { persist } from "zustand/middleware";
import { goToPlace, useViewer } from "../state/viewer";
import type { Trace } from "../trace/trace";
import { useOpened } from "../work/opened";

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

/** By breakpoint, the latest answer for the open trace. */
export const useHits = create<ReadonlyMap<string, Steps>>(() => new Map());

let asked: { trace: Trace | null; asOf: string; answers: Map<string, Promise<Steps>> } | undefined;

/** Asked once, and again only if the run has grown. So continuing waits for no server. */
export function hitsOf(text: string): Promise<Steps> {
  const { trace, summary } = useViewer.getState();
  const asOf = `${summary.status} ${summary.steps}`;
  if (asked?.trace !== trace) useHits.setState(new Map(), true);
  if (asked?.trace !== trace || asked.asOf !== asOf) asked = { trace, asOf, answers: new Map() };
  const { answers } = asked;
  const ask = async () => {
    try {
      const steps = (await trace?.source.hits(text)) ?? [];
      if (asked?.trace === trace) useHits.setState((all) => new Map(all).set(text, steps), true);
      return steps;
    } catch (error) {
      answers.delete(text);
      throw error;
    }
  };
  const answer = answers.get(text) ?? ask();
  answers.set(text, answer);
  return answer;
}

/** Go to the nearest step at which a breakpoint stops, or else to that end of the trace. */
export async function resume(direction: "forward" | "back"): Promise<void> {
  const opened = useViewer.getState().trace;
  const texts = current().flatMap(({ text, isOn }) => (isOn ? text : []));
  const lists = await Promise.all(texts.map(hitsOf));
  const { trace, view, summary } = useViewer.getState();
  if (trace !== opened) return;
  const stop =
    direction === "forward"
      ? Math.min(summary.steps, ...lists.flatMap((all) => all.find((n) => n > view.step) ?? []))
      : Math.max(0, ...lists.flatMap((all) => all.findLast((n) => n < view.step) ?? []));
  // A warning may be about another node than its step is.
  const isWarned = texts.some((text, at) => /^warning/i.test(text) && lists[at].includes(stop));
  goToPlace(stop, isWarned ? summary.warnings.find(({ step }) => step === stop)?.node : null);
}
