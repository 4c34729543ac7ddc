import { goToPlace, useViewer } from "../state/viewer";
import type { Tool } from "../viewer/parts";

/** Jumps to the first node at which inference saw a static shape turn dynamic. */
function FirstDynamic() {
  const place = useViewer((state) => state.summary.results.first_dynamic);
  if (!place) return null;
  return (
    <button
      type="button"
      className="warn"
      title={`A static shape first turns dynamic at ${place.node}, in step ${place.step}.`}
      onClick={() => goToPlace(place.step, place.node)}
    >
      First dynamic shape
    </button>
  );
}

export default { bar: "transport", order: 50, Content: FirstDynamic } satisfies Tool;
