/** What the server can run. */

import { queryOptions } from "@tanstack/react-query";
import { KEPT, NOT_KEPT, queryClient } from "../wire/queries";
import { api, dataOf } from "./client";

function kept<T>(name: string, queryFn: () => Promise<T>) {
  return queryOptions({ queryKey: [name], queryFn, ...KEPT });
}

const opsQuery = kept("ops", () => dataOf(api.GET("/api/v1/ops")));
export const pipelinesQuery = kept("pipelines", () => dataOf(api.GET("/api/v1/pipelines")));
export const targetsQuery = kept("targets", () => dataOf(api.GET("/api/v1/targets")));
export const optionsQuery = kept("options", () => dataOf(api.GET("/api/v1/options")));
export const examplesQuery = kept("examples", () => dataOf(api.GET("/api/v1/examples")));

/** Passes are asked for each time, since a plug-in may have been edited. */
export const passesQuery = queryOptions({
  queryKey: ["passes"],
  queryFn: () => dataOf(api.GET("/api/v1/passes")),
  ...NOT_KEPT,
});

/** Fetch what the viewer's page will ask for, while there is nothing else to do. */
export function prefetchCatalog(): void {
  void queryClient.prefetchQuery(opsQuery);
  void queryClient.prefetchQuery(targetsQuery);
  void queryClient.prefetchQuery(optionsQuery);
}

export const loadOps = () => queryClient.fetchQuery(opsQuery);
export const loadPipelines = () => queryClient.fetchQuery(pipelinesQuery);
