/** The trace inside the file, as the viewer reads it. */

import type { Snapshot } from "../graph/model";
import type { Decline, Step, Summary } from "../trace/records";
import { inGraphOrder, nodeTable, replay } from "../trace/replay";
import type { TraceSource } from "../trace/source";
import type { Wire } from "../wire/schemas";
import { assembleHistory } from "./history";
import { matches, parseBreakpoint } from "./matching";
import { keptPart, readPart } from "./parts";

export interface About {
  readonly name: string;
  readonly lineage: string | null;
  readonly summary: Summary & Pick<Wire<"RunInfo">, "settings">;
  /** The steps whose whole graph is in the file. */
  readonly checkpoints: readonly number[];
  readonly pageSteps: number;
}

/** The steps, in order, at which an event of this kind has a value that is wanted. */
async function stepsWith(kind: string, isWanted: (value: string) => boolean): Promise<number[]> {
  const events = await keptPart<[string, number[]][]>(`events-${kind}`);
  const steps = events.flatMap(([value, at]) => (isWanted(value) ? at : []));
  return [...new Set(steps)].sort((a, b) => a - b);
}

export function fileSource({ checkpoints, pageSteps }: About): TraceSource {
  /** The steps of these numbers, which are in order. */
  async function pick(numbers: readonly number[]): Promise<Step[]> {
    const picked: Step[] = [];
    let page = { number: -1, steps: [] as Step[] };
    for (const each of numbers) {
      const number = Math.floor((each - 1) / pageSteps);
      if (number !== page.number) page = { number, steps: await readPart(`steps-${number}`) };
      picked.push(page.steps[(each - 1) % pageSteps]);
    }
    return picked;
  }
  const steps = (offset: number, limit: number) =>
    pick(Array.from({ length: limit }, (_, at) => offset + at + 1));
  return {
    steps,
    async snapshot(step) {
      const start = checkpoints.findLast((each) => each <= step) ?? 0;
      const graph = await readPart<Snapshot>(`graph-${start}`);
      const table = nodeTable(graph.nodes);
      replay(table, await steps(start, step - start));
      return { ...graph, nodes: inGraphOrder(table) };
    },
    async hits(breakpoint) {
      const pattern = parseBreakpoint(breakpoint, await keptPart("spellings"));
      return stepsWith(pattern.kind, (value) => matches(pattern, value));
    },
    history: async (node) =>
      assembleHistory(node, await keptPart("namings"), async (names) =>
        pick(await stepsWith("node", (name) => names.has(name))),
      ),
    declines: async (node) =>
      (await keptPart<Decline[]>("declines")).filter((each) => each.node === node),
    counts: () => keptPart("counts"),
    rules: () => keptPart("rules"),
    ops: () => keptPart("ops"),
  };
}
