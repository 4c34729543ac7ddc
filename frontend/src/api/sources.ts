/** The server's graphs and runs, as the viewer reads them. */

import type { Snapshot } from "../graph/model";
import type { Step } from "../trace/records";
import type { TraceSource } from "../trace/source";
import { loadOps } from "./catalog";
import { api, dataOf, type GraphInfo, withId } from "./client";

const DECLINES_SHOWN = 500;

// The casts narrow only what openapi-fetch loses: it gives pairs such as a `Ref` as plain arrays.

export function runSource(id: string): TraceSource {
  const asking = <Query>(query: Query) => ({ params: { path: { id }, query } });
  return {
    snapshot: async (step) =>
      (await dataOf(
        api.GET("/api/v1/runs/{id}/snapshot", asking({ step })),
      )) as unknown as Snapshot,
    steps: async (offset, limit) =>
      (await dataOf(api.GET("/api/v1/runs/{id}/steps", asking({ offset, limit }))))
        .items as unknown as Step[],
    text: (step) =>
      dataOf(api.GET("/api/v1/runs/{id}/text", { ...asking({ step }), parseAs: "text" })),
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

export function graphText(id: string): Promise<string> {
  return dataOf(api.GET("/api/v1/graphs/{id}/text", { ...withId(id), parseAs: "text" }));
}

export function graphSource({ id, transdata, casts }: GraphInfo): TraceSource {
  return {
    snapshot: async () =>
      (await dataOf(api.GET("/api/v1/graphs/{id}/snapshot", withId(id)))) as unknown as Snapshot,
    steps: async () => [],
    text: () => graphText(id),
    counts: async () => ({ transdata: [transdata], casts: [casts] }),
    declines: async () => [],
    hits: async () => [],
    history: async () => ({ in_input: true, entries: [] }),
    rules: async () => ({}),
    ops: loadOps,
  };
}
