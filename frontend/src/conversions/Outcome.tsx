import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { RunInfo } from "../api/client";
import { watchRun } from "../api/work";
import { isUnderWay } from "../trace/records";
import { ErrorNote } from "../ui/Alerts";
import { Link } from "../ui/Link";
import { Some } from "../ui/Section";
import { bytes, counted, number } from "../ui/text";
import { NOT_KEPT } from "../wire/queries";
import { RunProgress } from "../work/RunProgress";
import { useRunOptions } from "../work/runOptions";
import { OptimumNote } from "./OptimumNote";
import { type Comparison, type Conversion, fetchComparison } from "./requests";
import { useConversions } from "./state";
import { changeOf, size, totalOf } from "./wording";

async function outcomeOf(runId: string, signal: AbortSignal, onWait: (run: RunInfo) => void) {
  const watch = (latest: RunInfo) => {
    signal.throwIfAborted();
    onWait(latest);
    return false;
  };
  const run = await watchRun(runId, watch);
  if (run.status !== "done") return { run };
  if (!run.parent) throw new Error("The run to compare with has been deleted.");
  const parent = await watchRun(run.parent, watch);
  const optimum = parent.results.optimum ? undefined : run.results.optimum;
  const { dialog } = useConversions.getState();
  const changesNothingElse = (
    ["pins", "supports", "shapes", "target", "precision", "atc"] as const
  ).every((key) => JSON.stringify(run.settings[key]) === JSON.stringify(parent.settings[key]));
  if (optimum && changesNothingElse && dialog && "runId" in dialog && dialog.runId === runId) {
    useConversions.setState({ optimum });
  }
  return { run, parent, optimum, comparison: await fetchComparison(run.id, parent.id, signal) };
}

/** A what-if run beside the run that it came from. */
export function Outcome({ title, runId }: { title: string; runId: string }) {
  const [awaited, setAwaited] = useState<RunInfo | null>(null);
  const { data: outcome, error } = useQuery({
    queryKey: ["what-if", runId],
    queryFn: ({ signal }) => outcomeOf(runId, signal, setAwaited),
    ...NOT_KEPT,
  });
  if (error) return <ErrorNote error={error} />;
  if (!outcome && awaited && isUnderWay(awaited.status)) return <RunProgress run={awaited} />;
  if (!outcome) return <p role="status">{awaited ? "Comparing" : "Starting"}…</p>;
  const { run, parent, optimum, comparison } = outcome;
  if (!comparison) {
    return (
      <>
        <ErrorNote error={run.error?.message ?? `The run was ${run.status}.`} />
        <Link href={placeIn(run, run.error?.node)}>Open the run where it stopped</Link>
      </>
    );
  }
  const newWarnings = run.warnings.filter(
    ({ message }) => !parent.warnings.some((w) => w.message === message),
  );
  const { before, after, gone, resized } = comparison;
  const isCompared = before.compiles && after.compiles;
  return (
    <div className="outcome">
      <p className="muted">{title}</p>
      <Saving comparison={comparison} />
      {optimum && <OptimumNote optimum={optimum} />}
      <Some of={newWarnings} first={3}>
        {({ message }) => <p className="notice">{message}</p>}
      </Some>
      <div className="sides">
        <Side
          label="Before"
          run={parent}
          totals={before}
          kind="Gone"
          isCompared={isCompared}
          rows={gone}
          resized={resized.map((each) => each.before)}
        />
        <Side
          label="After"
          run={run}
          totals={after}
          kind="New"
          isCompared={isCompared}
          rows={comparison.new}
          resized={resized.map((each) => each.after)}
        />
      </div>
    </div>
  );
}

function Saving({ comparison }: { comparison: Comparison }) {
  const { saved_bytes: saved, before, after, gone, resized } = comparison;
  if (!after.compiles) {
    return <p className="saving bad">This plan cannot compile, so it saves nothing</p>;
  }
  if (!before.compiles) return <p className="saving">The plan before this cannot compile</p>;
  if (comparison.new_gaps.length > 0) {
    return <p className="saving bad">No saving is known. {comparison.new_gaps[0]}</p>;
  }
  if (saved === 0 && gone.length + comparison.new.length + resized.length === 0) {
    return <p className="saving">No change</p>;
  }
  if (before.dynamic > 0 || after.dynamic > 0) {
    const counts = `${number(before.dynamic)} before, ${number(after.dynamic)} after`;
    return (
      <p className="saving">The bytes are not known. Conversions of dynamic shape: {counts}</p>
    );
  }
  if (saved === 0) return <p className="saving">No change in the bytes moved</p>;
  const share = before.runtime_bytes && Math.round((100 * Math.abs(saved)) / before.runtime_bytes);
  return (
    <p className={saved > 0 ? "saving good" : "saving bad"}>
      {saved > 0 ? `Saves ${bytes(saved)}` : `Costs ${bytes(-saved)} more`} per inference
      {share > 0 && ` (${number(share)}%)`}
    </p>
  );
}

interface SideProps {
  label: string;
  run: RunInfo;
  totals: Comparison["before"];
  kind: "Gone" | "New";
  rows: Conversion[];
  resized: Conversion[];
  isCompared: boolean;
}

function Side({ label, run, totals, kind, rows, resized, isCompared }: SideProps) {
  const isReplan = useRunOptions(run).data?.reset;
  return (
    <section aria-label={label}>
      <h3>
        {label}
        {isReplan && <span className="muted">, replanned</span>}
        <Link href={placeIn(run)}>Open this run</Link>
      </h3>
      {totals.compiles ? (
        <p className="total">
          <strong>{totalOf(totals)}</strong> in {counted(totals.conversions, "conversion")}
        </p>
      ) : (
        <p className="total">
          <strong>Cannot compile</strong>
        </p>
      )}
      {isCompared && (
        <Rows title={kind} tone={kind === "Gone" ? "removed" : "added"} run={run} rows={rows} />
      )}
      {resized.length > 0 && <Rows title="Resized" tone="changed" run={run} rows={resized} />}
    </section>
  );
}

function Rows(props: { title: string; tone: string; run: RunInfo; rows: Conversion[] }) {
  const { title, tone, run, rows } = props;
  return (
    <>
      <h4 className={rows.length > 0 ? tone : "muted"}>
        {title}: {rows.length > 0 ? number(rows.length) : "none"}
      </h4>
      <Some of={rows} first={10}>
        {(row) => (
          <Link className="compared" href={placeIn(run, row.node)} title={row.cause}>
            <span>{changeOf(row)}</span>
            <span className="muted clip">after {row.source.replace(/:0$/, "")}</span>
            <span className="cost">{row.runtime ? size(row.bytes) : "once"}</span>
          </Link>
        )}
      </Some>
    </>
  );
}

function placeIn({ id, steps }: RunInfo, node?: string | null): string {
  const query = new URLSearchParams({ step: String(steps), ...(node ? { node } : {}) });
  return `/runs/${id}?${query}`;
}
