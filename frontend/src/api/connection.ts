/** Whether the server is there. */

import { queryOptions, useQuery } from "@tanstack/react-query";
import { create } from "zustand";
import { RETRY_MS, Unreachable } from "../wire/queries";
import type { Schemas } from "../wire/schemas";

const HEARTBEAT_MS = 4000;
/** What a proxy in front of a stopped server answers. */
const GATEWAY_ERRORS = [502, 504];

const useConnection = create(() => ({ isLost: false }));

/** Unless we gave it up, the browser says no more than that the request failed. */
function lose(signal?: AbortSignal): never {
  signal?.throwIfAborted();
  useConnection.setState({ isLost: true });
  throw new Unreachable();
}

/** `fetch`, which throws `Unreachable` if no answer comes. Read its body with `textOf`. */
export async function fetchStart(request: Request): Promise<Response> {
  const reply = await fetch(request).catch(() => lose(request.signal));
  if (GATEWAY_ERRORS.includes(reply.status)) lose();
  // The session has ended, and the server now puts its sign-in form at this address.
  if (reply.status === 401) location.reload();
  return reply;
}

/** `fetch`, which throws `Unreachable` unless the whole reply came. */
export async function fetchWhole(request: Request): Promise<Response> {
  const reply = await fetchStart(request);
  const body = await reply.arrayBuffer().catch(() => lose(request.signal));
  useConnection.setState({ isLost: false });
  return new Response(body.byteLength ? body : null, reply);
}

/** The text of a body, piece by piece as it comes. Throws `Unreachable` if it breaks off. */
export async function* textOf(body: ReadableStream<Uint8Array>, signal?: AbortSignal) {
  const [reader, decoder] = [body.getReader(), new TextDecoder()];
  for (let isDone = false; !isDone; ) {
    const { value, done } = await reader.read().catch(() => lose(signal));
    yield decoder.decode(value, { stream: !done });
    isDone = done;
  }
  useConnection.setState({ isLost: false });
}

const sessionQuery = queryOptions({
  queryKey: ["session"],
  queryFn: async (): Promise<Schemas["Session"] | null> => {
    const reply = await fetchWhole(new Request("/api/v1/session"));
    return reply.ok ? reply.json() : null;
  },
  retry: false,
});

export function useSession() {
  return useQuery(sessionQuery).data;
}

/**
 * Whether the last request got no answer. While the page is visible, it asks at intervals, which
 * also shows when the sign-in has ended.
 */
export function useIsConnectionLost(): boolean {
  const { isLost } = useConnection();
  useQuery({
    ...sessionQuery,
    refetchInterval: isLost ? RETRY_MS : HEARTBEAT_MS,
    refetchOnWindowFocus: "always",
    notifyOnChangeProps: [],
  });
  return isLost;
}
