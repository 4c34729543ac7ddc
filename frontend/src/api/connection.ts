/** Whether the server is there. Reads wait for it to come back; writes fail at once. */

import { create } from "zustand";

export const UNREACHABLE = "The server cannot be reached.";
const HEARTBEAT_MS = 4000;
const RETRY_MS = 700;
/** What a proxy in front of a stopped server answers. */
const GATEWAY_ERRORS = [502, 504];

export const useConnection = create(() => ({ isLost: false }));

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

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

export async function patientFetch(request: Request): Promise<Response> {
  for (;;) {
    const reply = await exchange(request.clone());
    // The session has ended, and the server now puts its sign-in form at this address.
    if (reply?.status === 401) location.reload();
    if (reply) return reply;
    if (request.method !== "GET") throw new Error(UNREACHABLE);
    await pause(RETRY_MS);
  }
}

export async function watchConnection(): Promise<never> {
  for (;;) {
    await pause(useConnection.getState().isLost ? RETRY_MS : HEARTBEAT_MS);
    if (!document.hidden) await exchange(new Request("/api/v1/health"));
  }
}
