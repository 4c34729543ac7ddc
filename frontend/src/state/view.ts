/** What the user is looking at, and how the address spells it. Nodes are known by name. */

import { DEFAULT_OPTIONS, type Mode, type ViewOptions } from "../graph/view";

export interface View {
  readonly step: number;
  /** What the step is compared with: a step, the start of its pass, or else the step before. */
  readonly from: number | "pass" | null;
  readonly mode: Mode | "text";
  readonly node: string | null;
  /** With `node`, selects the edge into this input. */
  readonly input: number | null;
  readonly side: "before" | "after";
  /** The subgraph in view as `node:index`, "" for the root graph, or null to follow the step. */
  readonly inside: string | null;
  readonly weights: ViewOptions["weights"];
  readonly controlEdges: boolean;
  readonly plumbing: boolean;
  /** The blocks that the user opened or closed, after a leading `ALL_CLOSED` or `ALL_OPEN`. */
  readonly scopes: readonly string[];
  /** Whether the blocks that hold the change or the selected node open by themselves. */
  readonly follow: boolean;
  /** Which of the changes between the two states is in view, counted from 1. */
  readonly change: number | null;
  /** Show only what is near a node or, with "", near the current change. */
  readonly focus: string | null;
  readonly radius: number;
}

export const ALL_CLOSED = "/";
export const ALL_OPEN = "//";

export const DEFAULT_VIEW: View = {
  step: 0,
  from: null,
  mode: "split",
  node: null,
  input: null,
  side: "after",
  inside: null,
  weights: DEFAULT_OPTIONS.weights,
  controlEdges: DEFAULT_OPTIONS.controlEdges,
  plumbing: DEFAULT_OPTIONS.plumbing,
  scopes: [],
  follow: true,
  change: null,
  focus: null,
  radius: 2,
};

/** A value that makes no sense falls back to its default. */
export function parseView(query: string): View {
  const params = new URLSearchParams(query);
  const count = (key: keyof View) => {
    const text = params.get(key) ?? "";
    return /^\d+$/.test(text) ? Number(text) : null;
  };
  const oneOf = <T extends string>(key: keyof View, choices: T[]) =>
    choices.find((choice) => choice === params.get(key));
  return {
    step: count("step") ?? DEFAULT_VIEW.step,
    from: params.get("from") === "pass" ? "pass" : count("from"),
    mode: oneOf("mode", ["single", "overlay", "text"]) ?? DEFAULT_VIEW.mode,
    node: params.get("node"),
    input: count("input"),
    side: oneOf("side", ["before"]) ?? DEFAULT_VIEW.side,
    inside: params.get("inside"),
    weights: oneOf("weights", ["unfolded", "hidden"]) ?? DEFAULT_VIEW.weights,
    controlEdges: params.get("controlEdges") !== "false",
    plumbing: params.get("plumbing") !== "false",
    scopes: params.getAll("scopes"),
    follow: params.get("follow") !== "false",
    change: count("change"),
    focus: params.get("focus"),
    radius: count("radius") ?? DEFAULT_VIEW.radius,
  };
}

/** Defaults are left out, except for the step of a trace that has steps. */
export function formatView(view: View, hasSteps: boolean): string {
  const params = new URLSearchParams();
  for (const key of Object.keys(DEFAULT_VIEW) as (keyof View)[]) {
    if (view[key] === DEFAULT_VIEW[key] && !(key === "step" && hasSteps)) continue;
    for (const value of [view[key]].flat()) params.append(key, String(value));
  }
  const query = params.toString();
  return query && `?${query}`;
}
