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
  readonly isWaiting: boolean;
}

const FRESH: State = { uploads: [], verification: null, error: null, isWaiting: false };

export const useVerification = create<State>(() => FRESH);

function addressOf({ run, graph }: Opened): string {
  return run ? `runs/${run.id}` : `graphs/${graph?.id}`;
}

useOpened.subscribe((now, before) => {
  if (addressOf(now) !== addressOf(before)) useVerification.setState(FRESH);
});

async function post(uploads: readonly Upload[], format: "json" | "toml"): Promise<Response> {
  const body = new FormData();
  for (const { file, path } of uploads) body.append("file", file, path);
  const path = `/api/v1/${addressOf(useOpened.getState())}/verification?format=${format}`;
  const reply = await fetchWhole(
    new Request(new URL(path, location.href), { method: "POST", body }),
  );
  if (!reply.ok) throw new Problem(reply.status, await reply.json().catch(() => null));
  return reply;
}

export async function verifyAgainst(uploads: readonly Upload[]): Promise<void> {
  useVerification.setState({ ...FRESH, uploads, isWaiting: true });
  const outcome = await post(uploads, "json")
    .then(async (reply) => ({ verification: (await reply.json()) as Verification }))
    .catch((error: unknown) => ({ error }));
  // Meanwhile the user may have picked other files, or opened another run.
  if (useVerification.getState().uploads === uploads)
    useVerification.setState({ ...outcome, isWaiting: false });
}

export async function saveLearntTarget(): Promise<void> {
  const reply = await post(useVerification.getState().uploads, "toml");
  download(await reply.blob(), "learnt.toml");
}
