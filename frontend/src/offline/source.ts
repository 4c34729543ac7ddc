/** The trace inside the file, as the viewer reads it. */

import type { Snapshot } from "../graph/model";
import type { Decline, Step, Summary } from "../trace/records";
import { inGraphOrder, nodeTable, replay, undo } from "../trace/replay";
import type { TraceSource } from "../trace/source";
import type { Wire } from "../wire/schemas";
import { assembleHistory, type Naming } from "./history";
import { matches, parseBreakpoint } from "./matching";
import { kept, type Piece, readLines, readPart } from "./parts";

export interface About {
  readonly name: string;
  readonly lineage: string | null;
  readonly summary: Summary & Pick<Wire<"RunInfo">, "settings">;
  readonly pieces: readonly Piece[];
}

type StepsByValue = Readonly<Record<string, readonly number[]>>;

interface Segment {
  readonly events: Readonly<Record<string, StepsByValue | undefined>>;
  readonly namings: readonly Naming[];
}

/** Graphs share their nodes, so one more takes little memory. */
const MOST_KEPT_GRAPHS = 32;
const CHUNKS_AHEAD = 4;

/** Unpacking runs beside the caller, a few chunks ahead of it. */
async function* readEach(chunks: readonly Piece[]): AsyncGenerator<Step[]> {
  const ahead: Promise<Step[]>[] = [];
  for (const chunk of chunks) {
    ahead.push(readLines(chunk));
    if (ahead.length > CHUNKS_AHEAD) yield* ahead.splice(0, 1);
  }
  yield* ahead;
}

export function fileSource({ pieces }: About): TraceSource {
  const all = (kind: Piece["kind"]) => pieces.filter((piece) => piece.kind === kind);
  const series = <T>(kind: Piece["kind"]) =>
    kept(kind, async () => (await Promise.all(all(kind).map(readLines<T>))).flat());
  const segments = () =>
    kept("index", () => Promise.all(all("index").map(({ name }) => readPart<Segment>(name))));
  const chunksBetween = (after: number, last: number) =>
    all("steps").filter(({ start, stop }) => start < last && after < stop);

  async function pick(chunks: readonly Piece[], isWanted: (step: number) => boolean) {
    const picked: Step[] = [];
    for await (const steps of readEach(chunks))
      picked.push(...steps.filter(({ index }) => isWanted(index)));
    return picked;
  }

  /** The steps, in order, at which an event of this kind has a value that is wanted. */
  async function stepsWith(kind: string, isWanted: (value: string) => boolean) {
    const tables =
      kind === "warning"
        ? [await kept<StepsByValue>("warnings")]
        : (await segments()).map(({ events }) => events[kind] ?? {});
    const steps = tables.flatMap((table) =>
      Object.keys(table).flatMap((value) => (isWanted(value) ? table[value] : [])),
    );
    return [...new Set(steps)].sort((a, b) => a - b);
  }

  async function touching(names: ReadonlySet<string>): Promise<Step[]> {
    const steps = await stepsWith("node", (name) => names.has(name));
    const wanted = new Set(steps);
    const holdsOne = ({ start, stop }: Piece) => steps.some((at) => start < at && at <= stop);
    return pick(all("steps").filter(holdsOne), (step) => wanted.has(step));
  }

  const graphs = new Map<number, Snapshot>();

  /** Replays forwards or back from the nearest graph that is in the file or was made before. */
  async function snapshot(step: number, signal?: AbortSignal): Promise<Snapshot> {
    const known = [...graphs.keys(), ...all("graph").map(({ stop }) => stop)];
    const [start] = known.sort((a, b) => Math.abs(a - step) - Math.abs(b - step));
    const graph = graphs.get(start) ?? (await kept<Snapshot>(`graph-${start}`));
    if (start === step) return graph;
    const table = nodeTable(graph.nodes);
    const [after, last] = start < step ? [start, step] : [step, start];
    const chunks = chunksBetween(after, last);
    for await (const steps of readEach(start < step ? chunks : chunks.reverse())) {
      signal?.throwIfAborted();
      const between = steps.filter(({ index }) => after < index && index <= last);
      (start < step ? replay : undo)(table, between);
    }
    const made = { ...graph, nodes: inGraphOrder(table) };
    const [oldest] = graphs.set(step, made).keys();
    if (graphs.size > MOST_KEPT_GRAPHS) graphs.delete(oldest);
    return made;
  }

  return {
    snapshot,
    steps: (offset, limit) =>
      pick(chunksBetween(offset, offset + limit), (at) => offset < at && at <= offset + limit),
    async hits(breakpoint) {
      const pattern = parseBreakpoint(breakpoint, await kept("spellings"));
      return stepsWith(pattern.kind, (value) => matches(pattern, value));
    },
    async history(node) {
      const namings = (await segments()).flatMap((segment) => segment.namings);
      return assembleHistory(node, namings, touching);
    },
    declines: async (node) =>
      (await series<Decline>("declines")).filter((each) => each.node === node),
    counts: async () => ({ transdata: await series("transdata"), casts: await series("casts") }),
    rules: () => kept("rules"),
    ops: () => kept("ops"),
  };
}
