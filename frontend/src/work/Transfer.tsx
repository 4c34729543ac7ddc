/** A file on its way to or from the server, with its progress and a way to cancel it. */

import { useQuery } from "@tanstack/react-query";
import { create } from "zustand";
import { api, dataOf } from "../api/client";
import type { Watcher } from "../api/upload";
import { IconButton } from "../ui/Icon";

const ASK_EVERY_MS = 300;

interface Transfer {
  readonly kind: "upload" | "export";
  readonly what: string;
  readonly ticket: string;
  /** The share of the request that is sent. Once it all is, the server is at work. */
  readonly sent: number;
  readonly control: AbortController;
}

const useTransfers = create<Partial<Record<Transfer["kind"], Transfer>>>(() => ({}));

/** Show `work` while it lasts. It gives undefined if the user cancels it. */
export async function transfer<T>(
  kind: Transfer["kind"],
  what: string,
  work: (watcher: Required<Watcher>) => Promise<T>,
): Promise<T | undefined> {
  if (useTransfers.getState()[kind]) throw new Error(`Another ${kind} is still going.`);
  const control = new AbortController();
  // `randomUUID` is missing where the page is served over plain HTTP.
  const ticket = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const onProgress = (sent: number) =>
    useTransfers.setState({ [kind]: { kind, what, ticket, sent, control } });
  onProgress(kind === "upload" ? 0 : 1);
  try {
    return await work({ onProgress, ticket, signal: control.signal });
  } catch (error) {
    if (!control.signal.aborted) throw error;
  } finally {
    useTransfers.setState({ [kind]: undefined });
  }
}

function Progress({ kind, what, ticket, sent, control }: Transfer) {
  const isSent = sent >= 1;
  const { data: job } = useQuery({
    queryKey: ["progress", ticket],
    queryFn: () => dataOf(api.GET("/api/v1/progress/{ticket}", { params: { path: { ticket } } })),
    enabled: isSent,
    // Most work is done before the first interval has passed, and then nothing is asked.
    initialData: null,
    staleTime: Number.POSITIVE_INFINITY,
    refetchInterval: ASK_EVERY_MS,
    gcTime: 0,
  });
  const done = job?.total ? job.done / job.total : undefined;
  const value = isSent ? done : sent;
  const verb = kind === "export" ? "Exporting" : isSent ? "Reading" : "Uploading";
  return (
    <div className="upload" role="status">
      <span className="clip">
        {verb} {what}
        {job?.label && <span className="muted"> · {job.label}</span>}
      </span>
      <IconButton icon="close" label={`Cancel the ${kind}`} onClick={() => control.abort()} />
      <progress
        key={String(value === undefined)}
        aria-label={kind === "export" ? "Export" : "Upload"}
        value={value}
      />
    </div>
  );
}

export function Transfers() {
  const transfers = Object.values(useTransfers());
  return transfers.map((each) => each && <Progress key={each.ticket} {...each} />);
}
