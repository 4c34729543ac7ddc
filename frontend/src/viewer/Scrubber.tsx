import { memo, type PointerEvent, useCallback, useState } from "react";
import { goToStep, useViewer } from "../state/viewer";
import { passAt } from "../trace/passes";
import type { Counts, Summary } from "../trace/records";
import { useLoaded } from "../ui/async";
import { number, shortPassName } from "../ui/text";

const SERIES = [
  ["transdata", "TransData"],
  ["casts", "Cast"],
] as const;

/** A slider over the whole trace, on a plot of how many TransData and Cast nodes there are. */
export function Scrubber() {
  const { trace, summary, view, scene } = useViewer();
  // A long run's counts are megabytes, so while it goes they are renewed once a pass.
  const stage = scene && `${summary.passes.length} ${summary.status}`;
  const { value: counts } = useLoaded(
    useCallback(async () => (stage ? trace?.source.counts() : undefined), [trace, stage]),
  );
  const [hovered, setHovered] = useState<number | null>(null);
  const length = Math.max(1, summary.steps);
  const at = (step: number) => ({ left: `${(100 * Math.min(step, length)) / length}%` });
  const hover = ({ clientX, currentTarget }: PointerEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    setHovered(Math.round(Math.min(1, Math.max(0, (clientX - left) / width)) * summary.steps));
  };
  return (
    <>
      <div className="scrubber" onPointerMove={hover} onPointerLeave={() => setHovered(null)}>
        <Plot summary={summary} counts={counts} />
        <div className="cursor" style={at(view.step)} />
        {hovered !== null && (
          <div className={`tip ${hovered > length / 2 ? "leftwards" : ""}`} style={at(hovered)}>
            {number(hovered)} · {shortPassName(passAt(summary, hovered)?.name ?? "input")}
          </div>
        )}
        <input
          type="range"
          aria-label="Step"
          min={0}
          max={summary.steps}
          value={view.step}
          onChange={({ target }) => goToStep(target.valueAsNumber)}
        />
      </div>
      <dl className="counts">
        {SERIES.map(([key, name]) => (
          <div key={key} className={key}>
            <dt>{name}</dt>
            <dd>{number(scene?.record?.[key] ?? counts?.[key][0] ?? 0)}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}

const Plot = memo(({ summary, counts }: { summary: Summary; counts: Counts | undefined }) => {
  const length = Math.max(1, summary.steps);
  const highest = (values: readonly number[] = []) => values.reduce((a, b) => Math.max(a, b), 1);
  const peak = Math.max(highest(counts?.transdata), highest(counts?.casts));
  const x = (step: number) => ((1000 * step) / length).toFixed(1);
  const y = (count: number) => (96 - (88 * count) / peak).toFixed(1);
  const line = (values: readonly number[]) => {
    const stride = Math.ceil(values.length / 2000);
    const points = values.flatMap((count, step) =>
      step % stride === 0 || step === values.length - 1 ? `H${x(step)}V${y(count)}` : [],
    );
    return `M0 ${y(values[0] ?? 0)}${points.join("")}`;
  };
  return (
    <svg
      viewBox="0 0 1000 100"
      preserveAspectRatio="none"
      role="img"
      aria-label="TransData and Cast counts along the run"
    >
      {summary.passes
        .filter((pass) => pass.steps > 0)
        .map(({ first_step, steps }, index) =>
          index % 2 ? (
            <rect key={first_step} x={x(first_step - 1)} width={x(steps)} height={100} />
          ) : null,
        )}
      {counts && SERIES.map(([key]) => <path key={key} className={key} d={line(counts[key])} />)}
    </svg>
  );
});
