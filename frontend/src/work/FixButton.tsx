import { useEffect, useState } from "react";
import type { GraphInfo, RunInfo } from "../api/client";
import { addressOf, watchRun } from "../api/work";
import { navigate } from "../state/address";
import { isUnderWay } from "../trace/records";
import { ActionButton } from "../ui/ActionButton";
import { ErrorNote } from "../ui/Alerts";
import { Dialog } from "../ui/Dialog";
import { FixResult } from "./FixResult";
import { startFix } from "./fixing";
import { rememberChip } from "./lastChip";
import { RunProgress } from "./RunProgress";
import type { Values } from "./runOptions";

interface Props {
  graph: GraphInfo;
  /** Those of the run form. */
  values: Values;
}

export function FixButton(props: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        title="Rewrite the model where that pays, and download it with its atc command"
        onClick={() => setOpen(true)}
      >
        Fix
      </button>
      {isOpen && <FixDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

/** A fix is a run, so it goes on if the dialog is closed, and is listed on the home page. */
function FixDialog({ graph, values, onClose }: Props & { onClose(): void }) {
  const [run, setRun] = useState<RunInfo | null>(null);
  const [error, setError] = useState<unknown>(null);
  const [changesIo, setChangesIo] = useState(false);
  const [bound, setBound] = useState("");
  const runId = run?.id;
  useEffect(() => {
    let hasLeft = false;
    const show = (latest: RunInfo) => {
      if (!hasLeft) setRun(latest);
      return hasLeft;
    };
    if (runId) watchRun(runId, show).catch(setError);
    return () => {
      hasLeft = true;
    };
  }, [runId]);
  const start = async () => {
    setError(null);
    // `before` holds the fixes of an earlier result, which the search finds again.
    const choices = { change_io: changesIo, accuracy: bound ? Number(bound) : null };
    const options = { ...values, before: undefined, ...choices };
    await startFix(graph.id, options).then(setRun, setError);
    if (values.target) rememberChip(values.target);
  };
  const isDone = run?.results.fix !== undefined && !isUnderWay(run.status);
  const isBusy = run !== null && isUnderWay(run.status);
  return (
    <Dialog label="Fix the model" className={isDone ? "wide" : ""} onClose={onClose}>
      <h2>Fix {graph.name}</h2>
      {isDone ? (
        <FixResult run={run} onStep={(step) => navigate(`${addressOf(run)}?step=${step}`)} />
      ) : isBusy ? (
        <RunProgress run={run} />
      ) : (
        <>
          <p>
            Each fix is tried for <strong>{values.target}</strong>, with the shapes and the atc
            command of the bar above. Those that pay and pass the numeric check are kept. You get
            the model and its atc command.
          </p>
          <label className="fix-choice">
            <input
              type="checkbox"
              checked={changesIo}
              onChange={({ target }) => setChangesIo(target.checked)}
            />
            Also change the inputs and outputs
            <span className="muted">fp16 in and out, small-channel mode, and an AIPP file</span>
          </label>
          <label className="fix-bound">
            Keep nodes in fp32 until the error is within
            <input
              type="number"
              min={0}
              step="any"
              placeholder="no bound"
              value={bound}
              onChange={({ target }) => setBound(target.value)}
              onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
            />
          </label>
          {run?.status === "cancelled" && <p className="muted">It was cancelled.</p>}
          {error || run?.error ? <ErrorNote error={error ?? run?.error?.message} /> : null}
          <div className="actions">
            <button type="button" onClick={onClose}>
              Close
            </button>
            <ActionButton className="primary" action={start}>
              Find fixes
            </ActionButton>
          </div>
        </>
      )}
    </Dialog>
  );
}
