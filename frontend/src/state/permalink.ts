import { replaceQuery } from "./address";
import { subgraphKey } from "./scene";
import { formatView } from "./view";
import { useViewer } from "./viewer";

/** Rewrite the address whenever the view changes, until the returned function is called. */
export function keepViewInAddress(): () => void {
  const path = location.pathname;
  return useViewer.subscribe(({ trace, summary, view, scene }) => {
    if (!trace || location.pathname !== path) return;
    // A subgraph that was reached by following the step is spelled out, like one that was chosen.
    const isPlaced = scene?.view === view && scene.span.hasSubgraphs;
    const inside = isPlaced ? subgraphKey(scene, scene.source.owner) : view.inside;
    replaceQuery(formatView({ ...view, inside }, summary.passes.length > 0));
  });
}
