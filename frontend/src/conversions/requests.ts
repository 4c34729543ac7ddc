/** Asking the server about conversions, and for what-if runs. */

import { api, dataOf, Problem, type RunInfo, type Schemas } from "../api/client";
import { fetchWhole } from "../api/connection";

export type Explanation = Schemas["Explanation"];
export type Conversion = Schemas["Conversion"];
export type Group = Schemas["Group"];
export type Comparison = Schemas["Comparison"];
export type Optimum = Schemas["Optimum"];
export type WhatIf = Schemas["RunWhatIf"];

/** A stored graph, or a step of a run. */
export interface Subject {
  readonly kind: "graphs" | "runs";
  readonly id: string;
  readonly step: number;
}

export interface Profile {
  readonly name: string;
  readonly content: Blob;
  /** Tells two files of one name apart. */
  readonly pickedAt: number;
}

export async function fetchConversions(
  { kind, id, step }: Subject,
  profile: Profile | null,
  format: "json" | "csv",
  signal?: AbortSignal,
): Promise<Response> {
  const query = new URLSearchParams(kind === "runs" ? { format, step: String(step) } : { format });
  const address = new URL(`/api/v1/${kind}/${id}/conversions?${query}`, location.href);
  const body = new FormData();
  if (profile) body.append("file", profile.content, profile.name);
  const response = await fetchWhole(
    new Request(address, profile ? { method: "POST", body, signal } : { signal }),
  );
  if (!response.ok) throw new Problem(response.status, await response.json().catch(() => null));
  return response;
}

export function startWhatIf({ kind, id }: Omit<Subject, "step">, body: WhatIf): Promise<RunInfo> {
  const request = { params: { path: { id } }, body };
  if (kind === "runs") return dataOf(api.POST("/api/v1/runs/{id}/what-if", request));
  return dataOf(api.POST("/api/v1/graphs/{id}/what-if", request));
}

export function fetchComparison(
  id: string,
  against: string,
  signal: AbortSignal,
): Promise<Comparison> {
  const params = { path: { id }, query: { against } };
  return dataOf(api.GET("/api/v1/runs/{id}/comparison", { params, signal }));
}
