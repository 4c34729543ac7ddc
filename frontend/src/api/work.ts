/** The user's graphs and runs. */

import { QueryObserver, queryOptions } from "@tanstack/react-query";
import { isUnderWay } from "../trace/records";
import { fetchFresh, NOT_KEPT, queryClient } from "../wire/queries";
import { api, dataOf, type GraphInfo, type RunInfo, type Schemas, withId } from "./client";
import { uploadGraph } from "./upload";

export type Work = GraphInfo | RunInfo;
export type RunOptions = Omit<Schemas["RunRequest"], "graph_id">;

const POLL_MS = { first: 60, longest: 600, list: 1500 };
const RUNS_LISTED = 500;

export function isRun(work: Work): work is RunInfo {
  return "status" in work;
}

/** Whether a run, or another lineage of its dump, has not ended. */
export function isBusy(run: RunInfo): boolean {
  return [run, ...run.lineages].some(({ status }) => isUnderWay(status));
}

export function addressOf(work: Work): string {
  return `/${isRun(work) ? "runs" : "graphs"}/${work.id}`;
}

let uploaded: GraphInfo | undefined;

/** Keep the answer to an upload, which saves the request with which its page would start. */
export function noteUploaded(work: Work): void {
  uploaded = isRun(work) ? undefined : work;
}

export async function getGraph(id: string): Promise<GraphInfo> {
  const known = uploaded;
  uploaded = undefined;
  if (known?.id === id) return known;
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
        if (run && (isEnough?.(run) || !isBusy(run))) resolve(run);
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

/** The runs that were named after it take the new name too. */
export async function rename(work: Work, name: string): Promise<Work> {
  const request = { ...withId(work.id), body: { name } };
  const renamed = isRun(work)
    ? await dataOf(api.PATCH("/api/v1/runs/{id}", request))
    : await dataOf(api.PATCH("/api/v1/graphs/{id}", request));
  await queryClient.invalidateQueries({ queryKey: ["runs of"] });
  return renamed;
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

/** How soon to ask for a list of runs again. */
export function pollWhileRunning(runs: readonly RunInfo[] = []): number | false {
  return runs.some(isBusy) && POLL_MS.list;
}

export function runsOfQuery(graph_id: string) {
  return queryOptions({
    queryKey: ["runs of", graph_id],
    queryFn: () =>
      dataOf(api.GET("/api/v1/runs", { params: { query: { graph_id, limit: RUNS_LISTED } } })),
    refetchInterval: ({ state }) => pollWhileRunning(state.data?.items),
    ...NOT_KEPT,
  });
}

/** The newest graphs and runs, and the graphs of those runs. A dump is its default lineage. */
export async function recentWork(limit: number) {
  const [graphs, runs] = await Promise.all([
    dataOf(api.GET("/api/v1/graphs", { params: { query: { limit } } })),
    dataOf(api.GET("/api/v1/runs", { params: { query: { limit, all_lineages: false } } })),
  ]);
  const older = new Set(runs.items.flatMap(({ graph_id }) => graph_id ?? []));
  for (const { id } of graphs.items) older.delete(id);
  return {
    graphs: [...graphs.items, ...(await Promise.all([...older].map(getGraph)))],
    runs: runs.items,
    hasMore: Math.max(graphs.total, runs.total) > limit,
  };
}
