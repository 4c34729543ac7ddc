export function download(content: Blob, fileName: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Show that a file is on its way, for as long as the server makes it. */
export async function whileExporting<T>(file: Promise<T>): Promise<T> {
  document.body.classList.add("exporting");
  try {
    return await file;
  } finally {
    document.body.classList.remove("exporting");
  }
}
