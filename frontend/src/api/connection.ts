/** Whether the server is there. */

import { queryOptions, useQuery } from "@tanstack/react-query";
import { create } from "zustand";
import { RETRY_MS, Unreachable } from "../wire/queries";
import type { Schemas } from "../wire/schemas";

const HEARTBEAT_MS = 4000;
/** What a proxy in front of a stopped server answers. */
const GATEWAY_ERRORS = [502, 504];

const useConnection = create(() => ({ isLost: false }));

/** The whole reply, or null if the connection broke before its last byte. */
async function exchange(request: Request): Promise<Response | null> {
  let whole: Response | null = null;
  try {
    const reply = await fetch(request);
    const body = await reply.arrayBuffer();
    if (!GATEWAY_ERRORS.includes(reply.status))
      whole = new Response(body.byteLength ? body : null, reply);
  } catch {
    // Unless we gave it up, the browser says no more than that the request failed.
    request.signal.throwIfAborted();
  }
  useConnection.setState({ isLost: !whole });
  return whole;
}

/** `fetch`, which throws `Unreachable` unless the whole reply came. */
export async function fetchWhole(request: Request): Promise<Response> {
  const reply = await exchange(request);
  if (!reply) throw new Unreachable();
  // The session has ended, and the server now puts its sign-in form at this address.
  if (reply.status === 401) location.reload();
  return reply;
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
