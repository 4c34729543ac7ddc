/** Opening files, which can be dropped on any page. */

import { useEffect, useState } from "react";
import { create } from "zustand";
import { type Upload, uploadDumps, uploadGraph, type Watcher } from "../api/upload";
import { addressOf, noteUploaded, type Work } from "../api/work";
import { navigate } from "../state/address";
import { attempt } from "../ui/Alerts";
import { IconButton } from "../ui/Icon";
import { bytes, counted } from "../ui/text";
import { droppedFiles, isArchive } from "./files";

interface Transfer {
  readonly what: string;
  readonly fraction: number;
  readonly control: AbortController;
}

const useTransfer = create<Transfer | null>(() => null);

/** Another kind of file: a `*.opener.ts` whose default export this is. */
export interface Opener {
  accepts(upload: Upload): Promise<boolean>;
  /** Null if the server keeps nothing, and the opener shows the answer itself. */
  send(uploads: readonly Upload[], watcher: Watcher): Promise<Work | null>;
}

const OPENERS = Object.values(
  import.meta.glob<Opener>("../**/*.opener.ts", { eager: true, import: "default" }),
);

/** One file is a graph. An archive, a folder or several files are dumps, or a model and weights. */
async function senderOf(uploads: readonly Upload[]): Promise<Opener["send"]> {
  if (uploads.length > 1) return uploadDumps;
  for (const opener of OPENERS) if (await opener.accepts(uploads[0])) return opener.send;
  return (await isArchive(uploads[0].file)) ? uploadDumps : uploadGraph;
}

export async function openFiles(uploads: readonly Upload[]): Promise<void> {
  if (uploads.length === 0) throw new Error("That folder holds no files.");
  if (useTransfer.getState()) throw new Error("Another upload is still going.");
  const size = bytes(uploads.reduce((sum, { file }) => sum + file.size, 0));
  const what = `${uploads.length > 1 ? counted(uploads.length, "file") : uploads[0].path} (${size})`;
  const control = new AbortController();
  const onProgress = (fraction: number) => useTransfer.setState({ what, fraction, control }, true);
  onProgress(0);
  try {
    const send = await senderOf(uploads);
    const work = await send(uploads, { onProgress, signal: control.signal });
    if (!work) return;
    noteUploaded(work);
    navigate(addressOf(work));
  } catch (error) {
    if (!control.signal.aborted) throw error;
  } finally {
    useTransfer.setState(null, true);
  }
}

export function UploadProgress() {
  const transfer = useTransfer();
  if (!transfer) return null;
  const isSent = transfer.fraction >= 1;
  return (
    <div className="upload" role="status">
      <span className="clip">
        {isSent ? "Reading" : "Uploading"} {transfer.what}
      </span>
      <IconButton icon="close" label="Cancel the upload" onClick={() => transfer.control.abort()} />
      <progress
        key={String(isSent)}
        aria-label="Upload"
        value={isSent ? undefined : transfer.fraction}
      />
    </div>
  );
}

export function DropTarget() {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const on = (
      type: "dragover" | "dragleave" | "drop",
      handle: (event: DragEvent, data: DataTransfer) => void,
    ) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        handle(event, event.dataTransfer);
      };
      addEventListener(type, listener, { signal: listening.signal, capture: true });
    };
    on("dragover", () => setOver(true));
    on("dragleave", ({ relatedTarget }) => setOver(relatedTarget !== null));
    on("drop", (_, data) => {
      setOver(false);
      const files = droppedFiles(data);
      void attempt(async () => openFiles(await files));
    });
    return () => listening.abort();
  }, []);
  return isOver && <div className="drop-cover">Drop to open</div>;
}
