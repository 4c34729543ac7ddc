import type { KeyboardEvent } from "react";
import type { Selection } from "../../graph/view";
import { sameTarget, type Target } from "../paint/pane";
import type { ListedNode } from "./describe";

interface Props {
  nodes: readonly ListedNode[];
  selection: Selection | null;
  onFocus(target: Target | undefined): void;
  onChoose(target: Target): void;
}

/** The canvas for keyboards and screen readers: one tab stop, then Up and Down. */
export function NodeList({ nodes, selection, onFocus, onChoose }: Props) {
  const selected = nodes.findIndex(({ target }) => sameTarget(target, selection));
  return (
    <ul className="graph-nodes" aria-label="Visible nodes" onKeyDown={moveFocus}>
      {nodes.map(({ target, name, op, mark, x, y, side }, index) => (
        <li key={target.kind === "node" ? target.id : `block ${name}`}>
          <button
            type="button"
            tabIndex={index === Math.max(0, selected) ? 0 : -1}
            aria-pressed={index === selected}
            data-name={name}
            data-op={op}
            data-mark={mark}
            data-side={side}
            data-x={x}
            data-y={y}
            onFocus={() => onFocus(target)}
            onBlur={() => onFocus(undefined)}
            onClick={() => onChoose(target)}
          >
            {`${op} ${name}${mark ? `, ${mark}` : ""}`}
          </button>
        </li>
      ))}
    </ul>
  );
}

function moveFocus(event: KeyboardEvent): void {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  event.stopPropagation();
  const item = (event.target as Element).closest("li");
  const next = event.key === "ArrowDown" ? item?.nextElementSibling : item?.previousElementSibling;
  next?.querySelector("button")?.focus();
}
