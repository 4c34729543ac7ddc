import { diffWordsWithSpace } from "diff";
import { useCallback, useEffect } from "react";
import type { Scene } from "../state/scene";
import { useViewer } from "../state/viewer";
import { type DiffLine, diffGraphText } from "../trace/textDiff";
import { ErrorNote } from "../ui/Alerts";
import { useLoaded, useSettled } from "../ui/async";
import { VirtualList } from "../ui/VirtualList";

const SIGNS = { same: " ", gap: " ", added: "+", removed: "−" };

export function TextDiff({ scene }: { scene: Scene }) {
  const trace = useViewer((state) => state.trace);
  const [from, step] = [useSettled(scene.baseline.step), useSettled(scene.step)];
  const { value, error } = useLoaded(
    useCallback(async () => {
      const texts = [...new Set([from, step])].map((each) => trace?.source.text?.(each) ?? "");
      const [before, after = before] = await Promise.all(texts);
      return { step, lines: diffGraphText(before, after) };
    }, [trace, from, step]),
  );
  useEffect(() => {
    if (value) document.body.dataset.drawn = String(value.step);
  }, [value]);
  if (error) return <ErrorNote error={error} />;
  if (!value) return null;
  return (
    <VirtualList label="Text diff" className="text-diff" count={value.lines.length} rowHeight={20}>
      {(index) => <Line {...value.lines[index]} />}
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
