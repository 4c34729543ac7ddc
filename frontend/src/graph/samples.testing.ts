/** Graphs and passes for the tests of the layout and the drawing. */

import type { Node, OpTable, Port } from "./model";
import { planDiagram } from "./plan";
import { DEFAULT_OPTIONS, type Delta, type Frame, type ViewOptions } from "./view";

const FAMILIES = {
  Data: "io",
  NetOutput: "io",
  Const: "constant",
  ConstantOfShape: "constant",
  Unsqueeze: "movement",
  Conv: "convolution",
  Relu: "activation",
  Add: "elementwise",
  TransData: "conversion",
  MakeTuple: "plumbing",
  TupleGetItem: "plumbing",
  If: "control",
} as const;

export const OPS: OpTable = Object.fromEntries(
  Object.entries(FAMILIES).map(([name, family]) => [name, { name, family, traits: [] }]),
);

export const PLAIN: Port = { dtype: "float32", shape: [1, 3, 8, 8], format: "NCHW" };
export const PACKED: Port = {
  ...PLAIN,
  device: { dtype: "float16", format: "NC1HWC0", shape: [1, 1, 8, 8, 16] },
};

/** The node `n<id>`, which reads the first output of each of `sources`. */
export function node(
  id: number,
  op: string,
  sources: number[] = [],
  more: Partial<Node> = {},
): Node {
  const inputs = sources.map((source) => ({ source: [source, 0] as const, port: PLAIN }));
  const constant = op === "Const" ? {} : undefined;
  return { id, name: `n${id}`, op, inputs, outputs: [PLAIN], constant, ...more };
}

export function planOf(nodes: Node[], options: Partial<ViewOptions> = {}, steps: Delta[] = []) {
  const source = { nodes, steps, owner: null, ops: OPS };
  return planDiagram(source, { ...DEFAULT_OPTIONS, ...options }, false);
}

export function closing(...toggled: string[]): Partial<ViewOptions> {
  return { blocks: { start: "open", toggled, revealed: [] } };
}

/** The frame of each step. */
export function framesOf(nodes: readonly Node[], steps: readonly Delta[]): Frame[] {
  let latest = new Map(nodes.map((each) => [each.id, each]));
  return steps.map(({ put, removed }, time) => {
    const [before, after] = [latest, new Map(latest)];
    for (const each of put) after.set(each.id, each);
    for (const id of removed) after.delete(id);
    latest = after;
    const ids = put.map(({ id }) => id);
    return {
      before: (id) => before.get(id),
      after: (id) => after.get(id),
      added: new Set(ids.filter((id) => !before.has(id))),
      changed: new Set(ids.filter((id) => before.has(id))),
      removed: new Set(removed),
      times: { before: time, after: time + 1 },
    };
  });
}

/** Gives whole numbers below a bound (Park and Miller). */
function generator(seed: number): (bound: number) => number {
  let state = 7919 * (seed + 1);
  return (bound) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}

/** The step that puts `fresh` in the place of `old`, for all that read it or run after it. */
function replacing(graph: ReadonlyMap<number, Node>, old: Node, fresh: Node): Delta {
  const renamed = (id: number) => (id === old.id ? fresh.id : id);
  const reads = ({ inputs = [], after = [] }: Node) =>
    after.includes(old.id) || inputs.some(({ source }) => source?.[0] === old.id);
  const readers = [...graph.values()].filter((each) => each !== old && reads(each));
  const put = [fresh, ...readers].map((each) => ({
    ...each,
    after: each.after?.map(renamed),
    inputs: each.inputs?.map(({ source, port }) => ({
      source: source && ([renamed(source[0]), source[1]] as const),
      port,
    })),
  }));
  return { put, removed: [old.id] };
}

/** A graph with weights, hubs, cycles and control edges, and a pass that edits it at random. */
export function randomPass(seed: number): { nodes: Node[]; steps: Delta[] } {
  const below = generator(seed);
  const size = 5 + below(40);
  const port = () => [PLAIN, PLAIN, PACKED, {}][below(4)];
  const nodes = Array.from({ length: size }, (_, id) => {
    if (id === 0 || below(5) === 0) return node(id, id > 0 && below(3) ? "Const" : "Data");
    const earlier = () =>
      below(25) === 0 ? below(size) : id - 1 - below(below(3) ? Math.min(id, 3) : id);
    const count = below(20) === 0 ? 13 + below(8) : 1 + below(3);
    return node(id, ["Conv", "Relu", "Add"][below(3)], [], {
      name: `block${id >> 3}/${"x".repeat(below(40))}${id}`,
      inputs: Array.from({ length: count }, () => ({ source: [earlier(), 0], port: port() })),
      outputs: [port()],
      after: below(6) === 0 ? [below(id), below(id)] : [],
    });
  });

  const graph = new Map(nodes.map((each) => [each.id, each]));
  const steps: Delta[] = [];
  for (let id = size; id < size + 12; id++) {
    const reader = [...graph.values()][below(graph.size)];
    const index = below(reader.inputs?.length || 1);
    const input = reader.inputs?.[index];
    if (!reader.inputs || !input?.source) continue;
    const producer = graph.get(input.source[0]) as Node;
    const rewired = (source: number) => ({
      ...reader,
      inputs: reader.inputs?.with(index, { ...input, source: [source, 0] }),
    });
    let step: Delta;
    if (producer.op === "TransData") {
      step = { put: [rewired(producer.inputs?.[0].source?.[0] ?? 0)], removed: [producer.id] };
    } else if (below(4) === 0)
      step = replacing(graph, producer, { ...producer, id, name: `f${id}` });
    else if (below(3) === 0) step = { put: [{ ...reader, outputs: [port()] }], removed: [] };
    else {
      const conversion = node(id, "TransData", [producer.id], { outputs: [PACKED] });
      step = { put: [conversion, rewired(id)], removed: [] };
    }
    for (const each of step.put) graph.set(each.id, each);
    for (const gone of step.removed) graph.delete(gone);
    steps.push(step);
  }
  return { nodes, steps };
}
