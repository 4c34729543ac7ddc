import { goToPlace } from "../state/viewer";
import { ActionButton } from "../ui/ActionButton";
import { Fields } from "../ui/Section";
import { bytes, counted, number, percent, shortPassName } from "../ui/text";
import type { Conversion, Explanation, WhatIf } from "./requests";
import { tryWhatIf } from "./state";
import { size, time } from "./wording";

const EVIDENCE = {
  recorded: "From the kernels and settings that this run used.",
  inferred: "From another compiler's result, read against our kernel table.",
};
const BASIS = {
  declared: "The vendor declares all the rows that cause this conversion.",
  observed: "The weakest row that causes this conversion was seen in a real compile.",
  assumed: "A row that causes this conversion is our assumption.",
};

interface Props {
  row: Conversion;
  explanation: Explanation;
  step: number;
}

/** Who forces a conversion, why, and how to lose it. */
export function Verdict({ row, step }: Omit<Props, "explanation">) {
  return (
    <div className="conversion-verdict">
      <p>
        <span className="muted">Culprit </span>
        <button type="button" className="link" onClick={() => goToPlace(step, row.culprit)}>
          {row.culprit}
        </button>{" "}
        <span className="tag" title={EVIDENCE[row.evidence]}>
          {row.evidence}
        </span>{" "}
        <span className="tag" title={BASIS[row.basis]}>
          {row.basis} rows
        </span>
      </p>
      <p>{row.cause}</p>
      <p className={row.needed ? "remedy" : "remedy open"}>{row.remedy}</p>
      {row.trial && (
        <p className="remedy-what-if">
          <TryButton options={row.trial} label="Try it" />
          <span className="muted">
            {row.saving
              ? `A what-if saved ${bytes(row.saving)}.`
              : "A what-if will tell the saving."}
          </span>
        </p>
      )}
    </div>
  );
}

export function Details({ row, explanation, step }: Props) {
  const origin = row.pass === null ? "the model" : shortPassName(row.pass);
  const moved = `${size(row.bytes_read)} read, ${size(row.bytes_written)} written`;
  const culprit = explanation.culprits.find((each) => each.node === row.culprit);
  return (
    <section className="conversion-details" aria-label="Chosen conversion">
      <h3>
        <button type="button" className="link" onClick={() => goToPlace(step, row.node)}>
          {row.node}
        </button>{" "}
        <span className="mono muted">{row.tensor}</span>
      </h3>
      <Verdict row={row} step={step} />
      <Fields
        rows={{
          Moves: row.bytes === null ? "a dynamic shape; give one under What if" : moved,
          Share: row.share !== null && `${percent(row.share)} of all the bytes that ops move`,
          Estimated: row.estimated_us !== null && row.time_us === null && time(row.estimated_us),
          Measured: row.time_us !== null && time(row.time_us),
          Runs: row.runtime ? "at every inference" : "only once, on weights",
          From: row.step ? (
            <button
              type="button"
              className="link"
              onClick={() => goToPlace(row.step ?? 0, row.node)}
            >
              {origin}, step {number(row.step)}
            </button>
          ) : (
            origin
          ),
          Group:
            culprit &&
            culprit.conversions > 1 &&
            `${counted(culprit.conversions, "conversion")}, ${bytes(culprit.bytes)}`,
        }}
      />
    </section>
  );
}

interface TryProps {
  label: string;
  options: WhatIf;
  className?: string;
}

export function TryButton({ label, options, className = "primary" }: TryProps) {
  return (
    <ActionButton className={className} action={() => tryWhatIf(options)}>
      {label}
    </ActionButton>
  );
}
