/** The real compile that the open graph or run is held against. */

import { create } from "zustand";
import { Problem, type Schemas } from "../api/client";
import { fetchWhole } from "../api/connection";
import type { Upload } from "../api/upload";
import { download } from "../ui/download";
import { type Opened, useOpened } from "../work/opened";

export type Verification = Schemas["Verification"];
export type Score = Schemas["Score"];
export type Placed = Schemas["Placed"];

interface State {
  readonly uploads: readonly Upload[];
  readonly verification: Verification | null;
  readonly error: unknown;
  /** Of the request that is under way. */
  readonly request: AbortController | null;
}

const FRESH: State = { uploads: [], verification: null, error: null, request: null };

export const useVerification = create<State>(() => FRESH);

function addressOf({ run, graph }: Opened): string {
  return run ? `runs/${run.id}` : `graphs/${graph?.id}`;
}

useOpened.subscribe((now, before) => {
  if (addressOf(now) !== addressOf(before)) resetVerification();
});

/** Forget the result, and stop a request that is under way. */
export function resetVerification(): void {
  useVerification.getState().request?.abort();
  useVerification.setState(FRESH);
}

async function post(
  uploads: readonly Upload[],
  format: "json" | "toml",
  signal?: AbortSignal,
): Promise<Response> {
  const body = new FormData();
  for (const { file, path } of uploads) body.append("file", file, path);
  const path = `/api/v1/${addressOf(useOpened.getState())}/verification?format=${format}`;
  const reply = await fetchWhole(
    new Request(new URL(path, location.href), { method: "POST", body, signal }),
  );
  if (!reply.ok) throw new Problem(reply.status, await reply.json().catch(() => null));
  return reply;
}

export async function verifyAgainst(uploads: readonly Upload[]): Promise<void> {
  const request = new AbortController();
  resetVerification();
  useVerification.setState({ uploads, request });
  const outcome = await post(uploads, "json", request.signal)
    .then(async (reply) => ({ verification: (await reply.json()) as Verification }))
    .catch((error: unknown) => ({ error }));
  if (!request.signal.aborted) useVerification.setState({ ...outcome, request: null });
}

export async function saveLearntTarget(): Promise<void> {
  const reply = await post(useVerification.getState().uploads, "toml");
  download(await reply.blob(), "learnt.toml");
}
