import { api, dataOf } from "../api/client";
import type { Watcher } from "../api/upload";
import { download } from "../ui/download";
import type { ExportFormat } from "../viewer/parts";
import { useOpened } from "../work/opened";
import { transfer } from "../work/Transfer";

async function request(step: number, { ticket, signal }: Watcher) {
  const { graph, run } = useOpened.getState();
  const path = { id: (run ?? graph)?.id ?? "" };
  const how = { signal, parseAs: "blob" } as const;
  const reply = run
    ? api.GET("/api/v1/runs/{id}/onnx", { params: { path, query: { step, ticket } }, ...how })
    : api.GET("/api/v1/graphs/{id}/onnx", { params: { path, query: { ticket } }, ...how });
  return { file: await dataOf(reply), headers: (await reply).response.headers };
}

const ONNX: ExportFormat = {
  label: "ONNX model, with weights",
  order: 19,
  isOffered: () => useOpened.getState().graph?.dialect === "onnx",
  async save({ step }) {
    const model = useOpened.getState().graph?.name.replace(/\.onnx$/i, "");
    const stem = `${model}${step > 0 ? `-step-${step}` : ""}`;
    const reply = await transfer("export", `${stem}.onnx`, (watcher) => request(step, watcher));
    if (!reply) return;
    const { file, headers } = reply;
    const name = `${stem}.${headers.get("content-disposition")?.endsWith(".zip") ? "zip" : "onnx"}`;
    download(file, name);
    const warnings: string[] = JSON.parse(headers.get("passlens-warnings") ?? "[]");
    if (warnings.length > 0) throw new Error(`Saved ${name}. ${warnings.join(" ")}`);
  },
};

export default [ONNX];
