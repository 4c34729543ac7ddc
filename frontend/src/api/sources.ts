/** The server's graphs and runs, as the viewer reads them. */

import type { TraceSource } from "../trace/source";
import { fetchFresh } from "../wire/queries";
import { loadOps } from "./catalog";
import {
  api,
  dataOf,
  type GraphInfo,
  type Reply,
  type RunInfo,
  type Schemas,
  withId,
} from "./client";
import { fetchStart, textOf } from "./connection";
import { parseSnapshot, useNodesLoaded } from "./snapshots";

const DECLINES_SHOWN = 500;
const STREAMED = { parseAs: "stream", fetch: fetchStart } as const;

async function snapshotOf(reply: Promise<Reply<Response["body"]>>, signal?: AbortSignal) {
  useNodesLoaded.setState(0, true);
  return parseSnapshot(textOf((await dataOf(reply)) as ReadableStream, signal));
}

// openapi-fetch widens pairs such as a `Ref` to plain arrays. The casts here only undo that, and
// they stop compiling if a route gives another type.

export function runSource({ id, graph_id }: RunInfo): TraceSource {
  const asking = <Query>(query: Query) => ({ params: { path: { id }, query } });
  return {
    snapshot: (step, signal) =>
      fetchFresh(["snapshot", id, step], () => {
        const request = { ...asking({ step }), ...STREAMED, signal };
        return snapshotOf(api.GET("/api/v1/runs/{id}/snapshot", request), signal);
      }),
    excerpt: (step, to, near) =>
      fetchFresh(["excerpt", id, step, to, near], async () => {
        const query = { step, steps: to - step, near };
        const reply = api.GET("/api/v1/runs/{id}/excerpt", asking(query));
        return (await dataOf(reply)) as Schemas["Snapshot"];
      }),
    steps: (offset, limit) =>
      fetchFresh(["steps", id, offset, limit], async () => {
        const reply = api.GET("/api/v1/runs/{id}/steps", asking({ offset, limit }));
        return (await dataOf(reply)).items as Schemas["StepRecord"][];
      }),
    text: (step) =>
      dataOf(api.GET("/api/v1/runs/{id}/text", { ...asking({ step }), parseAs: "text" })),
    tensors: async () => (graph_id ? tensorNames(graph_id) : {}),
    counts: () => dataOf(api.GET("/api/v1/runs/{id}/counts", withId(id))),
    declines: async (node) =>
      (await dataOf(api.GET("/api/v1/runs/{id}/declines", asking({ node, limit: DECLINES_SHOWN }))))
        .items,
    hits: async (on) =>
      (await dataOf(api.GET("/api/v1/runs/{id}/breakpoints", asking({ on: [on] })))).hits[on],
    history: (node) => dataOf(api.GET("/api/v1/runs/{id}/history", asking({ node }))),
    rules: () => dataOf(api.GET("/api/v1/runs/{id}/rules", withId(id))),
    ops: loadOps,
  };
}

function tensorNames(id: string) {
  return dataOf(api.GET("/api/v1/graphs/{id}/tensor-names", withId(id)));
}

export function graphText(id: string): Promise<string> {
  return dataOf(api.GET("/api/v1/graphs/{id}/text", { ...withId(id), parseAs: "text" }));
}

/** Above this many nodes, inference would delay the first picture, so it waits to be asked for. */
export const MOST_NODES_INFERRED = 3000;

export function graphSource(
  { id, dialect, nodes, transdata, casts }: GraphInfo,
  withShapes = dialect === "onnx" && nodes <= MOST_NODES_INFERRED,
): TraceSource {
  return {
    snapshot: (_, signal) =>
      fetchFresh(["snapshot", id, withShapes], () => {
        const request = { ...withId(id), ...STREAMED, signal };
        return snapshotOf(
          withShapes
            ? api.GET("/api/v1/graphs/{id}/inferred-snapshot", request)
            : api.GET("/api/v1/graphs/{id}/snapshot", request),
          signal,
        );
      }),
    steps: async () => [],
    text: () => graphText(id),
    tensors: () => tensorNames(id),
    counts: async () => ({ transdata: [transdata], casts: [casts] }),
    declines: async () => [],
    hits: async () => [],
    history: async () => ({ in_input: true, entries: [] }),
    rules: async () => ({}),
    ops: loadOps,
  };
}
