import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { diffWordsWithSpace } from "diff";
import { useEffect } from "react";
import type { Scene } from "../state/scene";
import { traceQuery } from "../state/traceQuery";
import { useViewer } from "../state/viewer";
import { type DiffLine, diffGraphText } from "../trace/textDiff";
import { ErrorNote } from "../ui/Alerts";
import { useSettled } from "../ui/useSettled";
import { VirtualList } from "../ui/VirtualList";
import { NOT_KEPT } from "../wire/queries";

const SIGNS = { same: " ", gap: " ", added: "+", removed: "−" };

export function TextDiff({ scene }: { scene: Scene }) {
  const trace = useViewer((state) => state.trace);
  const [from, step] = [useSettled(scene.baseline.step), useSettled(scene.step)];
  const { data: diff, error } = useQuery({
    ...traceQuery(trace, ["text diff", from, step], async (source) => {
      const texts = [...new Set([from, step])].map((each) => source.text?.(each) ?? "");
      const [before, after = before] = await Promise.all(texts);
      return { step, lines: diffGraphText(before, after) };
    }),
    ...NOT_KEPT,
    placeholderData: keepPreviousData,
  });
  useEffect(() => {
    if (diff) document.body.dataset.drawn = String(diff.step);
  }, [diff]);
  if (error) return <ErrorNote error={error} />;
  if (!diff) return null;
  return (
    <VirtualList label="Text diff" className="text-diff" count={diff.lines.length} rowHeight={20}>
      {(index) => <Line {...diff.lines[index]} />}
    </VirtualList>
  );
}

function Line({ kind, text, counterpart }: DiffLine) {
  const parts = counterpart && diffWordsWithSpace(counterpart, text, { maxEditLength: 400 });
  return (
    <div className={`diff-line is-${kind}`}>
      <span className="sign">{SIGNS[kind]}</span>
      {parts
        ? parts.map(({ added, removed, value }, index) =>
            // biome-ignore lint/suspicious/noArrayIndexKey: the position is the identity
            added ? <mark key={index}>{value}</mark> : !removed && value,
          )
        : text}
    </div>
  );
}
