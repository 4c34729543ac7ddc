import { api, dataOf } from "../api/client";
import { download, whileExporting } from "../ui/download";
import type { ExportFormat } from "../viewer/parts";
import { useOpened } from "../work/opened";

function request(step: number) {
  const { graph, run } = useOpened.getState();
  const path = { id: (run ?? graph)?.id ?? "" };
  if (!run) return api.GET("/api/v1/graphs/{id}/onnx", { params: { path }, parseAs: "blob" });
  return api.GET("/api/v1/runs/{id}/onnx", { params: { path, query: { step } }, parseAs: "blob" });
}

const ONNX: ExportFormat = {
  label: "ONNX model, with weights",
  order: 19,
  isOffered: () => useOpened.getState().graph?.dialect === "onnx",
  async save({ step }) {
    const reply = request(step);
    const file = await whileExporting(dataOf(reply));
    const { headers } = (await reply).response;
    const isArchive = headers.get("content-disposition")?.endsWith(".zip");
    const model = useOpened.getState().graph?.name.replace(/\.onnx$/i, "");
    const name = `${model}${step > 0 ? `-step-${step}` : ""}.${isArchive ? "zip" : "onnx"}`;
    download(file, name);
    const warnings: string[] = JSON.parse(headers.get("passlens-warnings") ?? "[]");
    if (warnings.length > 0) throw new Error(`Saved ${name}. ${warnings.join(" ")}`);
  },
};

export default [ONNX];
