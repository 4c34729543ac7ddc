import { formatColor, formatLineWidth, heatColor, PALETTES, type Theme } from "../paint/palette";
import type { Picture } from "../paint/pane";

interface Props {
  formats: ReadonlySet<string>;
  theme: Theme;
  heat: Picture["heat"];
}

export function Legend({ formats, theme, heat }: Props) {
  if (formats.size === 0 && !heat) return null;
  const ramp = [0, 0.25, 0.5, 0.75, 1].map((share) => heatColor(PALETTES[theme], share));
  return (
    <ul className="graph-legend" aria-label="Legend">
      {[...formats].sort().map((format) => (
        <li key={format} style={{ color: formatColor(format, theme) }}>
          <i style={{ height: Math.round(formatLineWidth(format) * 1.3) }} />
          {format}
        </li>
      ))}
      {heat && (
        <li className="graph-heat">
          {heat.title}
          <i style={{ background: `linear-gradient(to right, ${ramp.join()})` }} />
          {heat.format(heat.largest === Number.MIN_VALUE ? 0 : heat.largest)}
        </li>
      )}
    </ul>
  );
}
