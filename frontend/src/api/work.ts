/** The user's graphs and runs. */

import { QueryObserver, queryOptions } from "@tanstack/react-query";
import { isUnderWay } from "../trace/records";
import { fetchFresh, NOT_KEPT, queryClient } from "../wire/queries";
import { api, dataOf, type GraphInfo, type RunInfo, type Schemas, withId } from "./client";
import { uploadGraph } from "./upload";

export type Work = GraphInfo | RunInfo;
export type RunOptions = Omit<Schemas["RunRequest"], "graph_id">;

const POLL_MS = { first: 60, longest: 600 };

export function isRun(work: Work): work is RunInfo {
  return "status" in work;
}

export function addressOf(work: Work): string {
  return `/${isRun(work) ? "runs" : "graphs"}/${work.id}`;
}

export function getGraph(id: string): Promise<GraphInfo> {
  return fetchFresh(["graph", id], () => dataOf(api.GET("/api/v1/graphs/{id}", withId(id))));
}

function runQuery(id: string) {
  const queryFn = () => dataOf(api.GET("/api/v1/runs/{id}", withId(id)));
  return queryOptions({ queryKey: ["run", id], queryFn, ...NOT_KEPT });
}

export function getRun(id: string): Promise<RunInfo> {
  return queryClient.fetchQuery(runQuery(id));
}

/**
 * Poll a run until it has ended, or until `isEnough`, which sees every reply, returns true.
 * Gives the last reply.
 */
export function watchRun(id: string, isEnough?: (run: RunInfo) => boolean): Promise<RunInfo> {
  const observer = new QueryObserver(queryClient, {
    ...runQuery(id),
    refetchInterval: ({ state }) =>
      Math.min(POLL_MS.first * 1.3 ** state.dataUpdateCount, POLL_MS.longest),
    refetchIntervalInBackground: true,
    notifyOnChangeProps: ["data", "error"],
  });
  return new Promise<RunInfo>((resolve, reject) =>
    observer.subscribe(({ data: run, error }) => {
      try {
        if (error) throw error;
        if (run && (isEnough?.(run) || !isUnderWay(run.status))) resolve(run);
      } catch (failure) {
        reject(failure);
      }
    }),
  ).finally(() => observer.destroy());
}

export function startRun(graph_id: string, options: RunOptions): Promise<RunInfo> {
  return dataOf(api.POST("/api/v1/runs", { body: { graph_id, ...options } }));
}

/** The graph at a step, stored as a graph of its own. */
export async function storeStep({ id, name }: RunInfo, step: number): Promise<GraphInfo> {
  const params = { path: { id }, query: { step } };
  const file = await dataOf(api.GET("/api/v1/runs/{id}/graph", { params, parseAs: "blob" }));
  return uploadGraph([{ file, path: `${name.replaceAll("/", " ")}, step ${step}` }]);
}

export function rename(work: Work, name: string): Promise<Work> {
  const request = { ...withId(work.id), body: { name } };
  if (isRun(work)) return dataOf(api.PATCH("/api/v1/runs/{id}", request));
  return dataOf(api.PATCH("/api/v1/graphs/{id}", request));
}

/** A graph takes its runs with it, and an import its other lineages. */
export async function remove(work: Work): Promise<void> {
  if (!isRun(work)) return dataOf(api.DELETE("/api/v1/graphs/{id}", withId(work.id)));
  const { lineages } =
    work.lineages.length < (work.lineage_count ?? 0) ? await getRun(work.id) : work;
  const others = lineages.map(({ id }) => id).filter((id) => id !== work.id);
  await dataOf(api.DELETE("/api/v1/runs/{id}", withId(work.id)));
  for (const id of others) await api.DELETE("/api/v1/runs/{id}", withId(id));
}

/** The newest graphs and runs. An import is listed once, whatever its number of lineages. */
export async function recentWork(limit: number): Promise<{ items: Work[]; hasMore: boolean }> {
  const params = { query: { limit } };
  const [graphs, runs] = await Promise.all([
    dataOf(api.GET("/api/v1/graphs", { params })),
    dataOf(api.GET("/api/v1/runs", { params })),
  ]);
  const imports = new Set<string>();
  const listed = runs.items
    .toSorted((a, b) => b.steps - a.steps)
    .filter((run) => {
      const key = run.lineages[0]?.id ?? run.id;
      return !imports.has(key) && imports.add(key);
    });
  const items = [...listed, ...graphs.items].sort(
    (a, b) => Date.parse(b.created) - Date.parse(a.created),
  );
  return { items, hasMore: Math.max(graphs.total, runs.total) > limit };
}
