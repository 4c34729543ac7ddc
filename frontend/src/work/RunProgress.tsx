import { api, dataOf, type RunInfo, withId } from "../api/client";
import { attempt } from "../ui/Alerts";
import { number, shortPassName } from "../ui/text";
import { Working } from "../ui/Working";

export function cancelRun({ id }: RunInfo): void {
  void attempt(() => dataOf(api.POST("/api/v1/runs/{id}/cancel", withId(id))));
}

/** What a busy run is doing. A search has no total, and no steps yet. */
export function activityOf({ status, progress, steps, kind }: RunInfo): string {
  if (status === "queued") return "Waiting for a free worker";
  if (!progress) return status === "running" ? "Starting" : "Reading the other lineages";
  const { label, detail, total } = progress;
  const step = total > 0 && kind !== "import" ? `, step ${number(steps)}` : "";
  const stage = total > 0 ? shortPassName(label) + step : label;
  return detail ? `${stage} · ${detail}` : stage;
}

/** A run that a dialog or a panel waits for. */
export function RunProgress({ run }: { run: RunInfo }) {
  const { done, total } = run.progress ?? {};
  return (
    <Working done={done} total={total} onCancel={() => cancelRun(run)}>
      {activityOf(run)}
    </Working>
  );
}
