import { isPacked } from "../../graph/formats";
import type { Port } from "../../graph/model";
import { isBlank, isTensor, logicalFormat, physical, shapeText } from "../../graph/ports";
import { plural } from "../../graph/text";
import { type Axis, type Plane, planeOf, usageOf } from "./blocks";
import "../canvas.css";
import { formatColor, mix, PALETTES, paletteVariables, type Theme } from "../paint/palette";

const WIDTH = 280;
const LABEL = 14;
const BLOCK_GAP = 3;
const ELISION = 12;
const MOST_ROWS = 8;

/** How an edge's logical tensor sits in its device format: the blocks, and the padding. */
export function TensorLayout({ port, theme }: { port: Port; theme: Theme }) {
  if (!isTensor(port) || isBlank(port)) return null;
  const { format, shape } = physical(port);
  const [plane, usage] = [planeOf(port), usageOf(port)];
  const isAsGiven = format === logicalFormat(port) && shapeText(shape) === shapeText(port.shape);
  const share = usage && usage.paddingBytes / usage.bytes;
  return (
    <figure className="tensor-layout" style={paletteVariables(theme)}>
      <p>
        {isAsGiven ? "Stored as " : `${logicalFormat(port)} ${shapeText(port.shape)} is stored as `}
        <strong style={{ color: formatColor(format, theme) }}>{format}</strong> {shapeText(shape)}.
      </p>
      {plane && <Blocks plane={plane} color={formatColor(format, theme)} theme={theme} />}
      <figcaption>
        {usage && (
          <p>
            <strong>{share ? `${+(100 * share).toPrecision(3)}% is padding` : "No padding"}</strong>
            {share ? `: ${plural(usage.paddingBytes, "byte")} of ` : " in "}
            {plural(usage.bytes, "byte")}.
          </p>
        )}
        {plane && (
          <p>
            Coloured cells are elements, pale ones padding.
            {plane.repeats && ` This repeats for ${plane.repeats}.`}
          </p>
        )}
        {plane && <p>{plane.rule}</p>}
        {!plane && isPacked(format) && <p>Its blocks cannot be drawn for this format and shape.</p>}
      </figcaption>
    </figure>
  );
}

/** A run of cells that is drawn in one piece, and whether some are left out before it. */
interface CellRun {
  readonly first: number;
  readonly count: number;
  readonly elided: boolean;
}

/** The first blocks and the last, which is where the padding is. */
function runsOf({ cells, block }: Axis, most: number): CellRun[] {
  if (block === 1) return [{ first: 0, count: Math.min(cells, MOST_ROWS), elided: false }];
  const blocks = cells / block;
  return Array.from({ length: Math.min(blocks, most) }, (_, index) => {
    const last = index === most - 1;
    return {
      first: (last ? blocks - 1 : index) * block,
      count: block,
      elided: last && blocks > most,
    };
  });
}

function offsets(runs: CellRun[], cell: number): number[] {
  let at = LABEL;
  const starts = runs.map(({ count, elided }) => {
    const start = at + (elided ? ELISION : 0);
    at = start + count * cell + BLOCK_GAP;
    return start;
  });
  return [...starts, at];
}

function Blocks({ plane, color, theme }: { plane: Plane; color: string; theme: Theme }) {
  const palette = PALETTES[theme];
  const [rows, columns] = [runsOf(plane.rows, 2), runsOf(plane.columns, 3)];
  const room = WIDTH - offsets(columns, 0)[columns.length];
  const cell = Math.min(
    plane.rows.block === 1 ? 12 : 6,
    room / (columns.length * plane.columns.block),
  );
  const [ys, xs] = [offsets(rows, cell), offsets(columns, cell)];
  const paths = { filled: "", empty: "" };
  rows.forEach((down, i) => {
    columns.forEach((across, j) => {
      for (let at = 0; at < Math.min(4096, down.count * across.count); at++) {
        const [row, column] = [Math.floor(at / across.count), at % across.count];
        const kind = plane.holds(down.first + row, across.first + column) ? "filled" : "empty";
        const side = 0.85 * cell;
        paths[kind] += `M${xs[j] + column * cell} ${ys[i] + row * cell}h${side}v${side}h${-side}z`;
      }
    });
  });
  const caption = ({ name, cells, block }: Axis) =>
    block === 1 ? name : `${name}: ${plural(cells / block, "block")} of ${block}`;
  const height = ys[rows.length];
  return (
    <svg
      viewBox={`0 0 ${WIDTH} ${height + LABEL}`}
      role="img"
      aria-label="The blocks of the device format"
    >
      <path d={paths.filled} fill={color} />
      <path d={paths.empty} fill={mix(palette.card, palette.faint, 0.3)} />
      <g fill={palette.muted}>
        <text x={LABEL} y={9}>{`→ ${caption(plane.columns)}`}</text>
        <text x={LABEL} y={height + 9}>{`↓ ${caption(plane.rows)}`}</text>
        {columns.at(-1)?.elided && (
          <text x={xs[columns.length - 1] - 10} y={LABEL + 12}>
            …
          </text>
        )}
        {rows.at(-1)?.elided && (
          <text x={LABEL + 2} y={ys[rows.length - 1] - 6}>
            …
          </text>
        )}
      </g>
    </svg>
  );
}
