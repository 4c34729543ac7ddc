const TAIL = 9;

/** A name that loses its middle when room is short: long names tend to differ at their ends. */
export function Clipped({ text, className = "" }: { text: string; className?: string }) {
  const letters = [...text];
  const cut = letters.length > 2 * TAIL ? -TAIL : letters.length;
  return (
    <span className={`clipped ${className}`}>
      <span className="clip">{letters.slice(0, cut).join("")}</span>
      <span>{letters.slice(cut).join("")}</span>
    </span>
  );
}
