/** Starting a fix, and fetching what it found. */

import { queryOptions } from "@tanstack/react-query";
import { api, dataOf, type RunInfo, type Schemas, withId } from "../api/client";
import { KEPT } from "../wire/queries";

export type FixReport = Schemas["FixReport"];
export type FixDecision = Schemas["FixDecision"];

export function startFix(graphId: string, body: Schemas["FixRequest"]): Promise<RunInfo> {
  return dataOf(api.POST("/api/v1/graphs/{id}/fix", { ...withId(graphId), body }));
}

export function fixQuery(runId: string) {
  const queryFn = () => dataOf(api.GET("/api/v1/runs/{id}/fix", withId(runId)));
  return queryOptions({ queryKey: ["fix", runId], queryFn, ...KEPT });
}

/** The first step of a fix in its run. The kept rewrites are the passes after the first. */
export function stepOf(run: RunInfo, report: FixReport, decision: FixDecision): number | null {
  const at = report.fixes.filter(({ kind }) => kind !== "flag").indexOf(decision);
  const pass = at < 0 ? undefined : run.passes[at + 1];
  return pass?.steps ? pass.first_step : null;
}
