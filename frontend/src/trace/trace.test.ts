import { describe, expect, test } from "vitest";
import { frameBetween } from "./difference";
import { passEndAfter, passEndBefore, rangeAt, SPAN_LIMIT } from "./passes";
import { inGraphOrder } from "./replay";
import { Trace } from "./trace";

function seeded(seed) {
  let state = seed;
  return (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
}

function summaryOf(lengths) {
  let steps = 0;
  const passes = lengths.map((length, index) => {
    steps += length;
    return { name: `pass${index}`, first_step: steps - length + 1, steps: length };
  });
  return { status: "done", steps, passes, warnings: [], error: null };
}

/** A random edit, and the whole graph after it, made without the code under test. */
function randomEdit(random, graph, id) {
  const node = graph[random(graph.length)];
  const others = graph.filter((each) => each !== node);
  const become = (changed) => [...others, changed].sort((a, b) => a.id - b.id);
  const roll = random(4);
  if (graph.length < 3 || (roll === 0 && graph.length < 12)) {
    const added = { id, name: `n${id}`, op: "Relu", outputs: [{ shape: [1] }, { shape: [2] }] };
    return [{ kind: "add", node: added }, [...graph, added]];
  }
  if (roll <= 1) return [{ kind: "remove", node }, others];
  if (roll === 2) {
    const edit = { kind: "change", id: node.id, before: { op: node.op }, after: { op: `Op${id}` } };
    return [edit, become({ ...node, op: `Op${id}` })];
  }
  const [before, after] = [{ output: { 1: node.outputs[1] } }, { output: { 1: { shape: [id] } } }];
  const outputs = [node.outputs[0], { shape: [id] }];
  return [{ kind: "change", id: node.id, before, after }, become({ ...node, outputs })];
}

function randomTrace(seed, lengths) {
  const [random, summary] = [seeded(seed), summaryOf(lengths)];
  const [graphs, steps, requests] = [[[]], [], []];
  for (let index = 1; index <= summary.steps; index++) {
    const [first, between] = randomEdit(random, graphs.at(-1), 2 * index);
    const [second, graph] = randomEdit(random, between, 2 * index + 1);
    steps.push({ index, edits: [first, second] });
    graphs.push(graph);
  }
  const source = {
    ops: async () => ({}),
    snapshot: async (step) => requests.push("snapshot") && { nodes: graphs[step] },
    steps: async (offset, limit) => requests.push("steps") && steps.slice(offset, offset + limit),
  };
  return { trace: new Trace(source), summary, graphs, requests, random };
}

async function graphAt(trace, summary, step) {
  const span = await trace.load(summary, step);
  expect(span.nodesAt(step)).toEqual(inGraphOrder(span.tableAt(step)));
  return span.nodesAt(step);
}

describe("a trace", () => {
  test.each([1, 2, 3, 4])(
    "gives every graph, in any order, from one snapshot (%i)",
    async (seed) => {
      const lengths = [40, 0, 1, 1500, 0, 7, 300, 2, 2, 900];
      const { trace, summary, graphs, requests, random } = randomTrace(seed, lengths);
      for (let jump = 0; jump < 60; jump++) {
        const { first_step, steps } = summary.passes[random(lengths.length)];
        const step = first_step - 1 + random(steps + 1);
        expect(await graphAt(trace, summary, step)).toEqual(graphs[step]);
      }
      expect(requests.filter((kind) => kind === "snapshot")).toHaveLength(1);
    },
  );

  test("is undone to its first graph", async () => {
    const { trace, summary, graphs } = randomTrace(5, [30, 30, 30]);
    for (let step = summary.steps; step >= 0; step--) {
      expect(await graphAt(trace, summary, step)).toEqual(graphs[step]);
    }
  });

  test("loads only the part of a long pass that holds the step", async () => {
    const { trace, summary, graphs, requests } = randomTrace(6, [5, 4 * SPAN_LIMIT]);
    await trace.load(summary, 1);
    expect(await graphAt(trace, summary, summary.steps)).toEqual(graphs.at(-1));
    expect(requests.filter((kind) => kind === "snapshot")).toHaveLength(2);
    expect(requests.length).toBeLessThan(16);
  });

  test("follows a run that is still going", async () => {
    const { trace, graphs } = randomTrace(7, [1200]);
    for (const steps of [3, 4, 999, 1001, 1200]) {
      expect(await graphAt(trace, summaryOf([steps]), steps)).toEqual(graphs[steps]);
    }
  });

  test("has the next pass loaded before the user gets there", async () => {
    const { trace, summary } = randomTrace(8, [10, 10, 10]);
    trace.prefetch(summary, await trace.load(summary, 15), 15);
    await new Promise((resolve) => setTimeout(resolve));
    expect([trace.spanAt(10)?.from, trace.spanAt(21)?.from]).toEqual([0, 20]);
  });

  test("asks again for steps that it failed to get", async () => {
    const { trace, summary, graphs } = randomTrace(9, [10]);
    const { steps } = trace.source;
    trace.source.steps = () => Promise.reject(new Error("refused"));
    await expect(trace.load(summary, 4)).rejects.toThrow("refused");
    trace.source.steps = steps;
    expect(await graphAt(trace, summary, 4)).toEqual(graphs[4]);
  });
});

test("whole passes are stepped from end to end, skipping those that change nothing", () => {
  const summary = summaryOf([0, 3, 0, 0, 2]);
  expect([0, 1, 3, 4, 5].map((step) => passEndAfter(summary, step))).toEqual([3, 3, 5, 5, 5]);
  expect([0, 1, 3, 4, 5].map((step) => passEndBefore(summary, step))).toEqual([0, 0, 0, 3, 3]);
  expect(rangeAt(summary, 4)).toEqual({ from: 3, to: 5 });
});

test("a default that is spelled out is no change", () => {
  const node = { id: 0, name: "a", op: "Add" };
  const changed = (other) =>
    frameBetween(
      () => node,
      () => other,
      [0],
    ).changed.size;
  expect(changed({ ...node, attrs: {}, after: [], owner: null, scope: "" })).toBe(0);
  expect(changed({ ...node, attrs: { axis: 0 } })).toBe(1);
});
