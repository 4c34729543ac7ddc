import { api, dataOf, type RunInfo, withId } from "../api/client";
import { addressOf, isBusy } from "../api/work";
import { navigate } from "../state/address";
import { hasGaps } from "../trace/gaps";
import type { Status } from "../trace/records";
import { attempt } from "../ui/Alerts";
import { activityOf, cancelRun } from "./RunProgress";

const TONES: Record<Status, string> = {
  queued: "accent",
  running: "accent",
  done: "good",
  failed: "bad",
  cancelled: "",
  interrupted: "warn",
};

export function StatusTag({ run }: { run: RunInfo }) {
  const { status } = run;
  const isPartial = status === "done" && hasGaps(run);
  return (
    <span className={`tag ${isPartial ? "warn" : TONES[status]}`} data-status={status}>
      {isPartial ? "done, with gaps" : status}
    </span>
  );
}

/** How far a run is, with the means to stop it or to start it again. */
export function RunStatus({ run }: { run: RunInfo }) {
  const { status, progress } = run;
  const rerun = async () =>
    navigate(addressOf(await dataOf(api.POST("/api/v1/runs/{id}/rerun", withId(run.id)))));
  return (
    <>
      <StatusTag run={run} />
      {isBusy(run) && (
        <>
          <progress
            className="run-progress"
            aria-label="Progress"
            max={progress?.total || 1}
            value={progress?.total ? progress.done : undefined}
          />
          <span className="run-activity clip">{activityOf(run)}…</span>
          <button type="button" onClick={() => cancelRun(run)}>
            Cancel
          </button>
        </>
      )}
      {(status === "interrupted" || status === "cancelled") && (
        <button type="button" onClick={() => attempt(rerun)}>
          Run again
        </button>
      )}
    </>
  );
}
