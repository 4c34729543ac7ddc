import { type CSSProperties, useMemo } from "react";
import { formatColor } from "../canvas";
import { sizeText } from "../graph/tally";
import { useTheme } from "../state/preferences";
import { counted, number } from "../ui/text";
import { type Arrow, CARD_WIDTH, type Card, type FormatMap, layOutMap } from "./mapLayout";

/** The straight end of an arrow, on which its label stands. */
const LABEL_RUN = 96;
const HEAD = 8;
const BEND = 44;

interface Props {
  map: FormatMap;
  onChoose(nodes: readonly string[]): void;
}

export function MapDrawing({ map, onChoose }: Props) {
  const theme = useTheme();
  const { columns, cards, arrows, width, height } = useMemo(() => layOutMap(map), [map]);
  const colorOf = (format: string) => formatColor(format === "plain" ? "ND" : format, theme);
  return (
    <div className="format-map" style={{ width, height }}>
      <svg width={width} height={height} aria-hidden="true">
        {arrows.map((arrow) => (
          <Line key={keyOf(arrow)} {...arrow} />
        ))}
      </svg>
      {columns.map(({ format, x }) => (
        <h3 key={format} style={{ left: x, width: CARD_WIDTH, borderColor: colorOf(format) }}>
          {format === "plain" ? "Plain formats" : format}
        </h3>
      ))}
      {cards.map((card) => (
        <RegionCard
          key={card.region.nodes[0]}
          {...card}
          color={colorOf(card.region.format)}
          onChoose={onChoose}
        />
      ))}
      {arrows.map((arrow) => (
        <Label key={keyOf(arrow)} {...arrow} onChoose={onChoose} />
      ))}
    </div>
  );
}

function keyOf({ crossing }: Arrow): string {
  return `${crossing.source} ${crossing.target}`;
}

function Line({ crossing, from, to, leavesRight, entersLeft, width }: Arrow) {
  const back = entersLeft ? -1 : 1;
  const [neck, knee] = [to.x + back * HEAD, to.x + back * LABEL_RUN];
  const out = from.x + (leavesRight ? BEND : -BEND);
  const half = width / 2 + 3;
  return (
    <g className={crossing.count ? "" : "free"}>
      <path
        strokeWidth={width}
        d={`M${from.x} ${from.y}C${out} ${from.y} ${knee + back * BEND} ${to.y} ${knee} ${to.y}H${neck}`}
      />
      <polygon points={`${to.x},${to.y} ${neck},${to.y - half} ${neck},${to.y + half}`} />
    </g>
  );
}

function Label({ crossing, to, entersLeft, onChoose }: Arrow & Pick<Props, "onChoose">) {
  const { count, nodes } = crossing;
  const size = sizeText(crossing.bytes, crossing.dynamic);
  const middle = to.x + ((entersLeft ? -1 : 1) * (LABEL_RUN + HEAD + 8)) / 2;
  return (
    <button
      type="button"
      className="crossing"
      style={{ left: middle, top: to.y }}
      title={
        count
          ? `${counted(count, "TransData", "TransData")}, such as ${nodes[0]}`
          : `No TransData: the kernel of ${nodes[0]} converts the format, or nothing does yet`
      }
      onClick={() => onChoose(nodes)}
    >
      {count ? `${size}${count > 1 ? ` (${number(count)})` : ""}` : "no TransData"}
    </button>
  );
}

function RegionCard(props: Card & Pick<Props, "onChoose"> & { color: string }) {
  const { region, x, y, height, color, onChoose } = props;
  const ops = Object.entries(region.ops).map(([op, count]) => (count > 1 ? `${count} ${op}` : op));
  const text = ops.join(", ") || "No op: a step between two formats";
  const style = { left: x, top: y, width: CARD_WIDTH, height, "--format": color };
  return (
    <button
      type="button"
      className="region"
      style={style as CSSProperties}
      title={`${text}\n${region.block}`}
      onClick={() => onChoose(region.nodes)}
    >
      <strong>{text}</strong>
      <span>
        <span className="clip">{region.block.split("/").slice(-3).join("/")}</span>
        {region.repeats > 1 && <b>×{number(region.repeats)}</b>}
      </span>
    </button>
  );
}
