import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { memo, type PointerEvent, useMemo, useState } from "react";
import { type Marks, marks, type Series, series } from "../state/overlays";
import { traceQuery } from "../state/traceQuery";
import { goToStep, useViewer } from "../state/viewer";
import { passAt } from "../trace/passes";
import type { Counts, Summary } from "../trace/records";
import { number, shortPassName } from "../ui/text";
import { NOT_KEPT } from "../wire/queries";
import { changePoints, plotLine, plotTicks, rangeOf, valueAt, WIDTH } from "./plot";

const COUNTED = [
  ["transdata", "TransData"],
  ["casts", "Cast"],
] as const;

/** A slider over the whole trace, on a plot of how many TransData and Cast nodes there are. */
export function Scrubber() {
  const { trace, summary, view, scene } = useViewer();
  // A long run's counts are megabytes, so while it goes they are renewed once a pass.
  const asOf = [summary.passes.length, summary.status];
  const { data: counts } = useQuery({
    ...traceQuery(trace, ["counts", ...asOf], (source) => source.counts()),
    ...NOT_KEPT,
    enabled: scene !== null,
    placeholderData: keepPreviousData,
  });
  const [lines, ticks] = [series.useAll(), marks.useAll()];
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
        <Plot summary={summary} counts={counts} lines={lines} ticks={ticks} />
        <div className="cursor" style={at(view.step)} />
        {hovered !== null && (
          <div className={`tip ${hovered > length / 2 ? "leftwards" : ""}`} style={at(hovered)}>
            {number(hovered)} · {shortPassName(passAt(summary, hovered)?.name ?? "input")}
            {COUNTED.map(([key, name]) => (
              <span key={key} className={key}>
                {number(counts?.[key][hovered] ?? 0)} {name}
              </span>
            ))}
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
        {COUNTED.map(([key, name]) => (
          <div key={key} className={key}>
            <dt>{name}</dt>
            <dd>{number(scene?.record?.[key] ?? counts?.[key][0] ?? 0)}</dd>
          </div>
        ))}
        {lines.map(({ name, color, points, format }) => {
          const value = valueAt(points, view.step);
          return (
            <div key={name} style={{ color }}>
              <dt className="clip">{name}</dt>
              <dd>{value === undefined ? "–" : format(value)}</dd>
            </div>
          );
        })}
      </dl>
    </>
  );
}

interface PlotProps {
  summary: Summary;
  counts: Counts | undefined;
  lines: readonly Series[];
  ticks: readonly Marks[];
}

const Plot = memo(({ summary, counts, lines, ticks }: PlotProps) => {
  const length = Math.max(1, summary.steps);
  const counted = useMemo(
    () => COUNTED.map(([key]) => changePoints(counts?.[key] ?? [])),
    [counts],
  );
  const shared = rangeOf(counted.flat());
  return (
    <svg
      viewBox={`0 0 ${WIDTH} 100`}
      preserveAspectRatio="none"
      role="img"
      aria-label="TransData and Cast counts along the run"
    >
      {summary.passes
        .filter((pass) => pass.steps > 0)
        .filter((_, index) => index % 2)
        .map(({ first_step, steps }) => (
          <rect
            key={first_step}
            x={(WIDTH * (first_step - 1)) / length}
            width={(WIDTH * steps) / length}
            height={100}
          />
        ))}
      {COUNTED.map(([key], index) => (
        <path key={key} className={key} d={plotLine(counted[index], length, shared)} />
      ))}
      {lines.map(({ name, color, points, scale }) => (
        <path key={name} style={{ color }} d={plotLine(points, length, rangeOf(points, scale))} />
      ))}
      {ticks.map(({ color, steps }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the position is the identity
        <path key={index} className="ticks" style={{ color }} d={plotTicks(steps.keys(), length)} />
      ))}
    </svg>
  );
});
