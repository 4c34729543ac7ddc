/** Whether the server is there. */

import { useQuery } from "@tanstack/react-query";
import { create } from "zustand";
import { RETRY_MS, Unreachable } from "../wire/queries";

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
    // The browser says no more than that the request failed.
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

/** Whether the last request got no answer. While the page is visible, it asks at intervals. */
export function useIsConnectionLost(): boolean {
  const { isLost } = useConnection();
  useQuery({
    queryKey: ["health"],
    queryFn: () => exchange(new Request("/api/v1/health")),
    initialData: null,
    refetchInterval: isLost ? RETRY_MS : HEARTBEAT_MS,
    notifyOnChangeProps: [],
  });
  return isLost;
}
