export interface Tip {
  readonly lines: readonly string[];
  /** The pointer, in the window. */
  readonly x: number;
  readonly y: number;
}

const OFFSET = 14;
const LONGEST_LINE = 400;

export function Tooltip({ lines, x, y }: Tip) {
  if (lines.length === 0) return null;
  const [heading, ...rest] = lines.map((line) => line.slice(0, LONGEST_LINE));
  const across = x < 0.7 * innerWidth ? { left: x + OFFSET } : { right: innerWidth - x + OFFSET };
  const down = y < 0.8 * innerHeight ? { top: y + OFFSET } : { bottom: innerHeight - y + OFFSET };
  return (
    <div className="graph-tooltip" role="tooltip" style={{ ...across, ...down }}>
      <strong>{heading}</strong>
      {rest.join("\n")}
    </div>
  );
}
