/** Conversions in two columns: as predicted, and as the real compiler made them. */

import { changeOf, time } from "../conversions/wording";
import { goToPlace } from "../state/viewer";
import { Some } from "../ui/Section";
import { bytes, number } from "../ui/text";
import { useOpened } from "../work/opened";
import type { Placed } from "./state";

type Kind = "Missed" | "Extra" | "Matched";

export function Pairs({ kind, rows }: { kind: Kind; rows: readonly Placed[] }) {
  if (rows.length === 0) return null;
  return (
    <section aria-label={kind} className={`verify-${kind.toLowerCase()}`}>
      <h3>
        {kind}: {number(rows.length)}
      </h3>
      <div className="verify-sides muted">
        <span>Prediction</span>
        <span>Real compile</span>
      </div>
      <Some of={rows} first={20}>
        {(row) => <Pair row={row} kind={kind} />}
      </Some>
    </section>
  );
}

function Pair({ row, kind }: { row: Placed; kind: Kind }) {
  const { run } = useOpened();
  const show = (node: string) => goToPlace(run?.steps ?? 0, node);
  const link = (node: string) => (
    <button type="button" className="link" onClick={() => show(node)}>
      {node}
    </button>
  );
  // A graph that has not been run has the ops on either side, but not the conversion.
  const place =
    run && kind !== "Missed" ? row.node : (row.culprit ?? row.readers[0] ?? row.producer);
  const side = (name: string | null, cost: string) => (
    <button
      type="button"
      className={name === null ? "verify-side absent" : "verify-side"}
      title={name ?? undefined}
      disabled={!place}
      onClick={() => place && show(place)}
    >
      {name === null ? (
        "none"
      ) : (
        <>
          <span className={`clip ${row.op === "Cast" ? "casts" : "transdata"}`}>
            {changeOf(row) || row.op}
          </span>
          <span className="clip">{name}</span>
          <span className="clip muted">{cost}</span>
        </>
      )}
    </button>
  );
  const size = row.bytes === null ? row.tensor : bytes(row.bytes);
  return (
    <div className="verify-pair" data-node={row.node}>
      <div className="verify-sides">
        {side(kind === "Missed" ? null : row.node, size)}
        {side(row.real_node, row.time_us === null ? size : `${time(row.time_us)} measured`)}
      </div>
      <details open={kind !== "Matched"}>
        <summary className="muted">Why</summary>
        <p>{row.cause}</p>
        <p className="muted">
          {row.producer && <>From {link(row.producer)} </>}
          {row.readers.length > 0 && <>to {link(row.readers[0])}</>}
        </p>
      </details>
    </div>
  );
}
