import { api, dataOf } from "../api/client";
import { download } from "../ui/download";
import type { ExportFormat } from "../viewer/parts";
import { useOpened } from "../work/opened";
import { transfer } from "../work/Transfer";

function wholeRun(label: string, order: number, format: "passlens" | "html"): ExportFormat {
  async function save(): Promise<void> {
    const { run } = useOpened.getState();
    if (!run) return;
    const name = `${run.name}.${format}`;
    const file = await transfer("export", name, ({ ticket, signal }) => {
      const params = { path: { id: run.id }, query: { format, ticket } };
      return dataOf(api.GET("/api/v1/runs/{id}/export", { params, signal, parseAs: "blob" }));
    });
    if (file) download(file, name);
  }
  return { label, order, isOffered: () => useOpened.getState().run !== null, save };
}

export default [
  wholeRun("Trace file, without large weights", 30, "passlens"),
  wholeRun("Offline HTML, without weights", 31, "html"),
];
