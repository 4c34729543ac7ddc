import { goToPlace, useViewer } from "../state/viewer";
import { number, shortPassName } from "../ui/text";
import { measureText, type NumericReport, type Point, toneOf } from "./report";

const [WIDTH, HEIGHT] = [256, 132];
const [LEFT, RIGHT, TOP, BOTTOM] = [32, WIDTH - 6, 8, HEIGHT - 16];
/** Powers of ten. Smaller errors sit on the floor, and an overflow on the ceiling. */
const [FLOOR, CEILING] = [-8, 0];
const GRID = [0, -2, -4, -6, -8];

function heightOf(error: number): number {
  const power = Math.min(CEILING, Math.max(FLOOR, Math.log10(error)));
  return BOTTOM - ((power - FLOOR) / (CEILING - FLOOR)) * (BOTTOM - TOP);
}

function describe(point: Point): string {
  const place = `Step ${number(point.step)}, ${shortPassName(point.pass)}, ${point.node}`;
  return `${place}: ${measureText(point)}`;
}

/** Each step's error, on a logarithmic scale. A bit-exact step has no dot. */
export function ErrorPlot({ report }: { report: NumericReport }) {
  const steps = useViewer((state) => state.summary.steps);
  const current = useViewer((state) => state.view.step);
  const across = (step: number) => LEFT + (step / Math.max(steps, 1)) * (RIGHT - LEFT);
  const level = (y: number) => ({ x1: LEFT, x2: RIGHT, y1: y, y2: y });
  return (
    <svg className="error-plot" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} aria-label="Error along the run">
      {GRID.map((power) => (
        <g key={power}>
          <line {...level(heightOf(10 ** power))} />
          <text x={LEFT - 4} y={heightOf(10 ** power) + 3} textAnchor="end">
            {power ? `1e${power}` : "1"}
          </text>
        </g>
      ))}
      <line className="limit" {...level(heightOf(report.bounds.warn_above))} />
      <line className="now" x1={across(current)} x2={across(current)} y1={TOP} y2={BOTTOM} />
      <text x={LEFT} y={HEIGHT - 3}>
        0
      </text>
      <text x={RIGHT} y={HEIGHT - 3} textAnchor="end">
        step {number(steps)}
      </text>
      {report.errors.map((point) => {
        const isBeyond = point.overflow || (point.outcome === "failed" && point.error === 0);
        const tone = toneOf(point, report);
        return (
          // biome-ignore lint/a11y/noStaticElementInteractions: the list below serves the keyboard
          <circle
            key={point.step}
            className={tone}
            cx={across(point.step)}
            cy={isBeyond ? TOP : heightOf(point.error)}
            r={tone ? 3.5 : 2.2}
            onClick={() => goToPlace(point.step, point.node)}
          >
            <title>{describe(point)}</title>
          </circle>
        );
      })}
    </svg>
  );
}
