/** The one cache of the page's requests. */

import { QueryClient } from "@tanstack/react-query";

export const RETRY_MS = 700;

/** No answer came. A query that fails so is tried again until the server is back. */
export class Unreachable extends Error {
  constructor() {
    super("The server cannot be reached.");
  }
}

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // A key names all that its answer depends on, so an answer stays true.
      staleTime: Infinity,
      // A server on this machine and an offline file work when the browser has no network.
      networkMode: "always",
      retry: (_, error) => error instanceof Unreachable,
      retryDelay: RETRY_MS,
      // Answers can be megabytes, which would take long to compare.
      structuralSharing: false,
      refetchOnWindowFocus: false,
    },
  },
});

/** Options of a query that is asked once for as long as the page is open. */
export const KEPT = { gcTime: Infinity };

/** Options of a query whose answer may change or is large. It is dropped once nothing shows it. */
export const NOT_KEPT = { staleTime: 0, gcTime: 0 };

/** Ask now, and wait for the server if it is away. The caller keeps the answer. */
export function fetchFresh<T>(queryKey: readonly unknown[], queryFn: () => Promise<T>): Promise<T> {
  return queryClient.fetchQuery({ queryKey, queryFn, ...NOT_KEPT });
}
