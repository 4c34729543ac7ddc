import { useViewer } from "../state/viewer";
import { download } from "../ui/download";
import { drawing } from "../viewer/drawing";
import type { ExportFormat } from "../viewer/parts";

function picture(kind: "svg" | "png", extent: "view" | "graph", order: number): ExportFormat {
  return {
    label: `${kind.toUpperCase()} of the ${extent === "view" ? "view" : "whole graph"}`,
    order,
    isOffered: ({ view, span }) => view.mode !== "text" && !(extent === "graph" && span.isExcerpt),
    async save(_, stem) {
      const content = await drawing.current?.[kind === "svg" ? "exportSvg" : "exportPng"](extent);
      if (content) download(content, `${stem}.${kind}`);
    },
  };
}

const TEXT: ExportFormat = {
  label: "Text form, without weights",
  order: 20,
  isOffered: () => Boolean(useViewer.getState().trace?.source.text),
  async save({ step }, stem) {
    const text = await useViewer.getState().trace?.source.text?.(step);
    download(new Blob([text ?? ""]), `${stem}.pir`);
  },
};

export default [
  picture("svg", "view", 10),
  picture("svg", "graph", 11),
  picture("png", "view", 12),
  picture("png", "graph", 13),
  TEXT,
];
