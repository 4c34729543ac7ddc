import { create } from "zustand";
import type { GraphInfo } from "../api/client";
import { graphSource, MOST_NODES_INFERRED } from "../api/sources";
import { openTrace, useViewer } from "../state/viewer";
import type { Tool } from "../viewer/parts";
import { useOpened } from "../work/opened";

/** The bar is mounted again with the new trace, so this cannot be its own state. */
const useAsked = create<GraphInfo | null>(() => null);

/** Asks for the inner shapes of an ONNX model that is too large to get them at once. */
function InnerShapes() {
  const { graph, run } = useOpened();
  const asked = useAsked();
  if (run || graph?.dialect !== "onnx" || graph.nodes <= MOST_NODES_INFERRED) return null;
  if (asked === graph) return null;
  const show = () => {
    const { summary, view, panel, profile } = useViewer.getState();
    useAsked.setState(graph, true);
    openTrace(graphSource(graph, true), summary, { view, camera: null, tab: panel, profile });
  };
  return (
    <button type="button" title="Infer the shape and dtype of every tensor" onClick={show}>
      Show inner shapes
    </button>
  );
}

export default { bar: "stage", order: 40, Content: InnerShapes } satisfies Tool;
