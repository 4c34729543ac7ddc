import { Unreachable } from "../wire/queries";
import { type GraphInfo, Problem, type RunInfo } from "./client";

/** A file, with its path inside the folder that was dropped. */
export interface Upload {
  readonly file: Blob;
  readonly path: string;
}

export interface Watcher {
  readonly signal?: AbortSignal;
  /** The name under which the server reports on its work, where a route does. */
  readonly ticket?: string;
  onProgress?(fraction: number): void;
}

/** Through XMLHttpRequest, because `fetch` cannot tell how much it has sent. */
export function send<T>(route: string, uploads: readonly Upload[], watcher: Watcher): Promise<T> {
  const form = new FormData();
  for (const { file, path } of uploads) form.append("file", file, path);
  return new Promise((resolve, reject) => {
    watcher.signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("POST", `/api/v1${route}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => watcher.onProgress?.(loaded / total);
    request.onerror = () => reject(new Unreachable());
    request.onabort = () => reject(new Error("The upload was cancelled."));
    request.onload = () => {
      if (request.status < 300) resolve(request.response);
      else reject(new Problem(request.status, request.response));
    };
    watcher.signal?.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}

export function uploadGraph(uploads: readonly Upload[], watcher: Watcher = {}): Promise<GraphInfo> {
  return send("/graphs", uploads, watcher);
}

/** An ONNX model with its weight files becomes a graph. Only the server can look into an archive. */
export function uploadDumps(
  uploads: readonly Upload[],
  watcher: Watcher,
): Promise<RunInfo | GraphInfo> {
  const ticket = watcher.ticket ? `&ticket=${watcher.ticket}` : "";
  return send(`/runs/import?model_as_graph=true${ticket}`, uploads, watcher);
}
