import { useQuery } from "@tanstack/react-query";
import type { RunInfo, Schemas } from "../api/client";
import { ErrorNote } from "../ui/Alerts";
import { BeforeAndAfter } from "../ui/BeforeAndAfter";
import { bytes, number } from "../ui/text";
import { type FixDecision, type FixReport, fixQuery, stepOf } from "./fixing";
import "./fix.css";

interface Props {
  run: RunInfo;
  onStep(step: number): void;
}

/** What a fix kept and declined, and its files. */
export function FixResult({ run, onStep }: Props) {
  const { data: report, error } = useQuery(fixQuery(run.id));
  if (error) return <ErrorNote error={error} />;
  if (!report) return <p className="muted">Loading…</p>;
  const steps = report.fixes.map((each) => stepOf(run, report, each));
  const first = steps.find((step) => step !== null);
  return (
    <div className="fix">
      <p>
        <strong>{report.summary}</strong>
      </p>
      <div className="fix-actions">
        <a className="button primary" href={`/api/v1/runs/${run.id}/fix/files`} download>
          Download
        </a>
        <button type="button" onClick={() => onStep(first ?? run.steps)}>
          {first ? "Step through the fixes" : "Open the plan"}
        </button>
        <span className="muted">{report.files.join(", ")}</span>
      </div>
      <Totals {...report} />
      {report.unchecked.map((text) => (
        <p key={text} className="warn">
          {text}
        </p>
      ))}
      <Decisions title="Kept" decisions={report.fixes} steps={steps} onStep={onStep} />
      {report.kept_in_fp32.length > 0 && (
        <section aria-label="Kept in fp32">
          <h3>Kept in fp32</h3>
          <code>{report.kept_in_fp32.join(", ")}</code>
        </section>
      )}
      <Decisions title="Declined" decisions={report.declined} steps={[]} onStep={onStep} />
      {report.notes.map((text) => (
        <p key={text} className="muted">
          {text}
        </p>
      ))}
      <section aria-label="atc flags">
        <h3>atc flags</h3>
        <code>{report.atc_flags.join(" ")}</code>
      </section>
    </div>
  );
}

function cells(totals: Schemas["PlanTotals"], size: number, error: number | null): string[] {
  if (!totals.compiles) return ["cannot compile"];
  const noTime = totals.dynamic ? "not known" : "not calibrated";
  return [
    number(totals.transdata),
    number(totals.casts),
    totals.dynamic ? "not known" : bytes(size),
    totals.estimated_us === null ? noTime : `${number(totals.estimated_us)} µs`,
    error?.toPrecision(2) ?? (totals.overflows ? "inf or NaN" : "unchecked"),
  ];
}

function Totals(report: FixReport) {
  const before = cells(report.before, report.runtime_bytes_before, report.error_before);
  const after = cells(report.after, report.runtime_bytes_after, report.error_after);
  const labels = ["TransData", "Casts", "Their bytes", "Their estimated time", "Simulated error"];
  const rows = labels.map((label, at) => [label, before[at] ?? "", after[at] ?? ""] as const);
  return <BeforeAndAfter label="Before and after" rows={rows} />;
}

interface ListProps extends Pick<Props, "onStep"> {
  title: string;
  decisions: FixDecision[];
  steps: (number | null)[];
}

function Decisions({ title, decisions, steps, onStep }: ListProps) {
  if (decisions.length === 0) return null;
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <ul>
        {decisions.map((decision, at) => {
          const { code, nodes, why, description, basis } = decision;
          const step = steps[at];
          return (
            <li key={`${code} ${nodes[0]}`}>
              <div className="fix-title">
                <span className={`tag ${why ? "" : "good"}`}>{code}</span>
                <code className="clip" title={nodes.slice(0, 50).join("\n")}>
                  {nodes[0]}
                </code>
                {nodes.length > 1 && <span className="muted">+{number(nodes.length - 1)}</span>}
                {basis === "assumed" && <span className="tag warn">assumed</span>}
                {step ? (
                  <button type="button" className="quiet" onClick={() => onStep(step)}>
                    Step {number(step)}
                  </button>
                ) : null}
              </div>
              <p>{why || description}</p>
              <p className="muted">{figures(decision)}</p>
            </li>
          );
        })}
      </ul>
    </section>
  );
}

function figures({ saving, extra_work, saved_us }: FixDecision): string {
  if (saving === null || extra_work === null) return "";
  const change = (extra: number, show: (size: number) => string) =>
    extra === 0 ? "the same" : `${show(Math.abs(extra))} ${extra < 0 ? "less" : "more"}`;
  const parts = [
    `Conversions: ${change(-saving, bytes)}`,
    `other work: ${change(extra_work, bytes)}`,
  ];
  if (saved_us !== null) parts.push(`time: ${change(-saved_us, (us) => `${number(us)} µs`)}`);
  return parts.join(" · ");
}
