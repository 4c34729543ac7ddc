import type { Schemas } from "../api/client";
import { goToPlace } from "../state/viewer";
import { ActionButton } from "../ui/ActionButton";
import { Fields } from "../ui/Section";
import { counted, number, percent, shortPassName } from "../ui/text";
import type { Conversion, Explanation, WhatIf } from "./requests";
import { tryWhatIf } from "./state";
import { savingOf, size, time } from "./wording";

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
        {!row.culprit.includes(row.layer) && <span className="muted">in {row.layer} </span>}
        <span className="tag" title={EVIDENCE[row.evidence]}>
          {row.evidence}
        </span>{" "}
        <span className="tag" title={BASIS[row.basis]}>
          {row.basis} rows
        </span>
      </p>
      <p>{row.cause}</p>
      <p className={row.needed ? "remedy" : "remedy open"}>{row.remedy}</p>
      {row.trial && <RemedyWhatIf row={row} options={row.trial} />}
    </div>
  );
}

function RemedyWhatIf({ row, options }: { row: Conversion; options: Schemas["Trial"] }) {
  const files = Object.entries(options.atc_files ?? {});
  return (
    <>
      <p className="remedy-what-if">
        <TryButton
          options={options}
          label={row.means === "pretend" ? "Pretend it" : "Try it"}
          heading={
            row.action
              ? `With ${row.means === "fix" ? "the fix" : "atc"} ${row.action}.`
              : undefined
          }
        />
        <span className="muted">{savingOf(row)}</span>
      </p>
      {files
        .filter(([name]) => row.action?.includes(name))
        .map(([name, text]) => (
          <pre key={name}>{`# ${name}\n${text}`}</pre>
        ))}
    </>
  );
}

export function Details({ row, explanation, step }: Props) {
  const origin = row.pass === null ? "the model" : shortPassName(row.pass);
  const moved = `${size(row.bytes_read)} read, ${size(row.bytes_written)} written`;
  const group = explanation.groups[row.group];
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
            group.count > 1 &&
            `${counted(group.count, "conversion")}, ${size(group.bytes)}, at ${group.pattern}`,
        }}
      />
    </section>
  );
}

interface TryProps {
  label: string;
  options: WhatIf;
  heading?: string;
  className?: string;
}

export function TryButton({ label, options, heading, className = "primary" }: TryProps) {
  return (
    <ActionButton className={className} action={() => tryWhatIf(options, heading)}>
      {label}
    </ActionButton>
  );
}
