/** Files that the user drops or picks. */

import type { Upload } from "../api/upload";

/** Zip, gzip, xz, bzip2 and tar, each as its offset and its signature. */
const ARCHIVES: [number, string][] = [
  [0, "PK\x03\x04"],
  [0, "\x1f\x8b"],
  [0, "\xfd7zXZ"],
  [0, "BZh"],
  [257, "ustar"],
];

export async function isArchive(file: Blob): Promise<boolean> {
  const head = String.fromCharCode(...new Uint8Array(await file.slice(0, 262).arrayBuffer()));
  return ARCHIVES.some(([offset, signature]) => head.startsWith(signature, offset));
}

export function pickedFiles(files: FileList | null): Upload[] {
  return [...(files ?? [])].map((file) => ({ file, path: file.webkitRelativePath || file.name }));
}

async function filesUnder(entry: FileSystemEntry): Promise<Upload[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...settle) =>
      (entry as FileSystemFileEntry).file(...settle),
    );
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Upload[] = [];
  // A browser hands a folder over a hundred entries at a time.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((...settle) =>
      reader.readEntries(...settle),
    );
    if (entries.length === 0) return found;
    found.push(...(await Promise.all(entries.map(filesUnder))).flat());
  }
}

/** Call it during the drop event: afterwards the browser takes the items away. */
export async function droppedFiles({ items, files }: DataTransfer): Promise<Upload[]> {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return pickedFiles(files);
  return (await Promise.all(entries.map(filesUnder))).flat();
}
