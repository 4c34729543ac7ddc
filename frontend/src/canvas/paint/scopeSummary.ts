/** What a collapsed scope holds at a frame. It is counted once a frame, not once a repaint. */

import type { Scope } from "../../graph/diagram";
import type { Frame } from "../../graph/view";
import type { Mark } from "./palette";
import type { Pane } from "./pane";

export interface ScopeSummary {
  nodes: number;
  conversions: number;
  mark: Mark | undefined;
  heat: number | undefined;
}

interface Counted {
  readonly key: readonly [Frame, ...unknown[]];
  readonly summary: ScopeSummary;
}

const counted = new WeakMap<Scope, Partial<Record<Pane["side"], Counted>>>();

export function summarize(pane: Pane, scope: Scope): ScopeSummary {
  const { frame, heat, failed } = pane.picture;
  const key = [frame, heat, failed] as const;
  const sides = counted.get(scope) ?? {};
  const known = sides[pane.side];
  if (known?.key.every((part, at) => part === key[at])) return known.summary;
  const summary = count(pane, scope);
  counted.set(scope, { ...sides, [pane.side]: { key, summary } });
  return summary;
}

function count(pane: Pane, scope: Scope): ScopeSummary {
  const summary: ScopeSummary = { nodes: 0, conversions: 0, mark: undefined, heat: undefined };
  for (const { id, node, isConversion } of scope.members) {
    const mark = pane.markOf(id);
    if (mark && summary.mark !== "failed") summary.mark = mark === "failed" ? mark : "changed";
    if (!pane.node(id)) continue;
    if (!node.synthetic) summary.nodes++;
    if (isConversion) summary.conversions++;
    const heat = pane.picture.heat?.values.get(id);
    if (heat !== undefined) summary.heat = (summary.heat ?? 0) + heat;
  }
  return summary;
}
