/** What a search looks through, besides the graph in view. */

import type { Node } from "../graph/model";
import { traceQuery } from "../state/traceQuery";
import type { Summary } from "../trace/records";
import { inGraphOrder } from "../trace/replay";
import { passingNodes, search, type TensorNames } from "../trace/search";
import type { Trace } from "../trace/trace";

/** A longer run is searched to its end only on request, since all its steps must be fetched. */
export const STEPS_SEARCHED = 20_000;
const PAGE = 5000;

export interface Match {
  readonly node: Node;
  /** Where to see a node that the graph in view lacks. */
  readonly step?: number;
}

export function tensorsQuery(trace: Trace | null) {
  return traceQuery(
    trace,
    ["tensor names"],
    async (source): Promise<TensorNames> =>
      new Map(Object.entries((await source.tensors?.()) ?? {})),
  );
}

/** The nodes that the first `reach` steps add or remove, and those of the last graph. */
export function otherStepsQuery(trace: Trace | null, summary: Summary, reach: number) {
  const last = Math.min(reach, summary.steps);
  return traceQuery(trace, ["passing nodes", last, summary.steps], async (source) => {
    const nodes = new Map<Node, number>();
    for (let offset = 0; offset < last; offset += PAGE) {
      const steps = await source.steps(offset, Math.min(PAGE, last - offset));
      for (const [node, step] of passingNodes(steps)) nodes.set(node, step);
    }
    if (trace && summary.steps > 0)
      for (const node of inGraphOrder(await trace.tableAt(summary, summary.steps)))
        nodes.set(node, nodes.get(node) ?? summary.steps);
    return nodes;
  });
}

/** The matches at other steps, each node once, without those that are `here`. */
export function matchesElsewhere(
  others: ReadonlyMap<Node, number>,
  here: readonly Match[],
  query: string,
  tensors?: TensorNames,
): Match[] {
  const seen = new Set(here.map(({ node }) => node.id));
  return search([...others.keys()], query, tensors)
    .filter(({ id }) => !seen.has(id) && seen.add(id))
    .map((node) => ({ node, step: others.get(node) }));
}
