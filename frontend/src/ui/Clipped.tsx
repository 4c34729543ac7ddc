import { partsOf, type SharedWords } from "./clipping";

interface Props {
  text: string;
  /** Of the list that the name stands in. */
  shared?: SharedWords;
  className?: string;
}

/** A name that is cut where it differs least from its peers, when room is short. */
export function Clipped({ text, shared, className = "" }: Props) {
  return (
    <span className={`clipped ${className}`}>
      {partsOf(text, shared).map(({ text, kind }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the position is the identity
        <span key={index} className={kind === "kept" ? undefined : `clip ${kind}`}>
          {text}
        </span>
      ))}
    </span>
  );
}
