import { useEffect } from "react";
import type { Scene } from "../state/scene";
import { useViewer } from "../state/viewer";
import { isUnderWay } from "../trace/records";
import { drawing } from "./drawing";

/** Planning a large graph holds up the page, so it waits until the user has paused. */
const REST_MS = 400;
const NEAR_STEPS = 3;

/** Near either end of a span, lay out the span beyond it before the user steps there. */
export function useLookAhead({ span, step, source, options }: Scene): void {
  useEffect(() => {
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const { trace, summary } = useViewer.getState();
      const isNearEnd = span.to - step < NEAR_STEPS && span.to < summary.steps;
      const isNearStart = step - span.from <= NEAR_STEPS && span.to > 0;
      if (!trace || span.isExcerpt || options.focus || isUnderWay(summary.status)) return;
      if (!isNearEnd && !isNearStart) return;
      // A failure shows when the user gets there.
      const next = await trace.load(summary, isNearEnd ? span.to + 1 : span.from).catch(() => null);
      if (next && isCurrent)
        drawing.current?.prepare({ ...source, nodes: next.nodes, steps: next.deltas });
    }, REST_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [span, step, source, options]);
}
