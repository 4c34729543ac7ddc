import { Some } from "../ui/Section";
import { bytes, counted } from "../ui/text";
import type { Optimum } from "./requests";

interface Props {
  optimum: Optimum;
  onShow?(node: string): void;
}

export function OptimumNote({ optimum, onShow }: Props) {
  const { greedy_bytes, least_bytes, proven, choices } = optimum;
  return (
    <div className="optimum">
      <p>
        Greedy moves <strong>{bytes(greedy_bytes)}</strong>; the least{" "}
        {proven ? "possible" : "found"} is <strong>{bytes(least_bytes)}</strong>
        {proven ? "." : ", which is not proven optimal."}
      </p>
      {choices.length > 0 && (
        <details>
          <summary>{counted(choices.length, "choice differs", "choices differ")}</summary>
          <Some of={choices}>
            {({ node, greedy, optimal }) => (
              <>
                {onShow ? (
                  <button type="button" className="link" onClick={() => onShow(node)}>
                    {node}
                  </button>
                ) : (
                  node
                )}{" "}
                <span className="mono muted">
                  {greedy} → {optimal}
                </span>
              </>
            )}
          </Some>
        </details>
      )}
    </div>
  );
}
