import { api, dataOf } from "../api/client";
import { download, whileExporting } from "../ui/download";
import type { ExportFormat } from "../viewer/parts";
import { useOpened } from "../work/opened";

function wholeRun(label: string, order: number, format: "passlens" | "html"): ExportFormat {
  async function save(): Promise<void> {
    const { run } = useOpened.getState();
    if (!run) return;
    const params = { path: { id: run.id }, query: { format } };
    const file = dataOf(api.GET("/api/v1/runs/{id}/export", { params, parseAs: "blob" }));
    download(await whileExporting(file), `${run.name}.${format}`);
  }
  return { label, order, isOffered: () => useOpened.getState().run !== null, save };
}

export default [
  wholeRun("Trace file, without large weights", 30, "passlens"),
  wholeRun("Offline HTML, without weights", 31, "html"),
];
