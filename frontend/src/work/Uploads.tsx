/** Opening files, which can be dropped on any page. */

import { useEffect, useState } from "react";
import { type Upload, uploadDumps, uploadGraph, type Watcher } from "../api/upload";
import { addressOf, noteUploaded, type Work } from "../api/work";
import { navigate } from "../state/address";
import { attempt } from "../ui/Alerts";
import { bytes, counted } from "../ui/text";
import { droppedFiles, isArchive } from "./files";
import { transfer } from "./Transfer";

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
  const size = bytes(uploads.reduce((sum, { file }) => sum + file.size, 0));
  const what = `${uploads.length > 1 ? counted(uploads.length, "file") : uploads[0].path} (${size})`;
  const work = await transfer("upload", what, async (watcher) =>
    (await senderOf(uploads))(uploads, watcher),
  );
  if (!work) return;
  noteUploaded(work);
  navigate(addressOf(work));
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
