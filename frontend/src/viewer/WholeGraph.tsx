import { useEffect } from "react";
import { changeView, useViewer } from "../state/viewer";
import type { Span } from "../trace/span";

/** Reading a large graph holds up the page, so it waits to see whether the user jumps again. */
const REST_MS = 600;

/** Says that an excerpt is in view, and replaces it with the whole graph once that has come. */
export function WholeGraph({ excerpt }: { excerpt: Span }) {
  useEffect(() => {
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const { trace, summary } = useViewer.getState();
      try {
        await trace?.load(summary, excerpt.to);
        if (isCurrent) changeView({});
      } catch (error) {
        if (isCurrent) useViewer.setState({ error, playing: false });
      }
    }, REST_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [excerpt]);
  return (
    <div role="status" className="stage-note waiting excerpt">
      Only this step's surroundings so far. Loading the rest…
    </div>
  );
}
