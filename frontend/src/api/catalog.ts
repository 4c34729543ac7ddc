/** What the server can run. Passes are asked for each time, since a plug-in may have been edited. */

import { api, dataOf } from "./client";

function once<T>(load: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => {
    result ??= load().catch((error) => {
      result = undefined;
      throw error;
    });
    return result;
  };
}

export const loadOps = once(() => dataOf(api.GET("/api/v1/ops")));
export const loadPasses = () => dataOf(api.GET("/api/v1/passes"));
export const loadPipelines = once(() => dataOf(api.GET("/api/v1/pipelines")));
export const loadTargets = once(() => dataOf(api.GET("/api/v1/targets")));
export const loadExamples = once(() => dataOf(api.GET("/api/v1/examples")));
