import { queryOptions, skipToken } from "@tanstack/react-query";
import type { TraceSource } from "../trace/source";
import type { Trace } from "../trace/trace";

/** A query to a trace's source. `key` names the question and all that its answer depends on. */
export function traceQuery<T>(
  trace: Trace | null,
  key: readonly unknown[],
  ask: (source: TraceSource) => Promise<T>,
) {
  return queryOptions({
    queryKey: ["trace", trace?.id, ...key],
    queryFn: trace ? () => ask(trace.source) : skipToken,
  });
}
