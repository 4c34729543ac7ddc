/** Asking the server for a closer look at the open graph, or at a step of the open run. */

import type { QueryFunctionContext } from "@tanstack/react-query";
import { api, dataOf } from "../api/client";
import type { Opened } from "../work/opened";

export function formatMapQuery({ run, graph }: Opened, step: number) {
  const path = { id: (run ?? graph)?.id ?? "" };
  return {
    queryKey: ["format map", path.id, step],
    queryFn: ({ signal }: QueryFunctionContext) =>
      run
        ? dataOf(
            api.GET("/api/v1/runs/{id}/format-map", { params: { path, query: { step } }, signal }),
          )
        : dataOf(api.GET("/api/v1/graphs/{id}/format-map", { params: { path }, signal })),
  };
}

export function weightQuery({ run, graph }: Opened, step: number, node: string) {
  const path = { id: (run ?? graph)?.id ?? "" };
  return {
    queryKey: ["weight", path.id, step, node],
    queryFn: () =>
      run
        ? dataOf(api.GET("/api/v1/runs/{id}/weight", { params: { path, query: { step, node } } }))
        : dataOf(api.GET("/api/v1/graphs/{id}/weight", { params: { path, query: { node } } })),
  };
}
