import { type FormEvent, useEffect, useState } from "react";
import { api, dataOf, type RunInfo } from "../api/client";
import { send, type Upload } from "../api/upload";
import { addressOf, watchRun } from "../api/work";
import { navigate } from "../state/address";
import { isUnderWay } from "../trace/records";
import { ErrorNote } from "../ui/Alerts";
import { Section } from "../ui/Section";
import { pickedFiles } from "../work/files";
import { useOpened } from "../work/opened";
import { RunProgress } from "../work/RunProgress";

function startSearch(id: string, accuracy: string, samples: readonly Upload[]): Promise<RunInfo> {
  if (samples.length > 0)
    return send(`/runs/${id}/fp32-search?${new URLSearchParams({ accuracy })}`, samples, {});
  const params = { path: { id }, query: { accuracy: Number(accuracy) } };
  return dataOf(api.POST("/api/v1/runs/{id}/fp32-search", { params }));
}

/** The search is a run. It is opened when it has a result, and goes on if the user leaves. */
export function Fp32Search({ bound }: { bound: number }) {
  const { run } = useOpened();
  const [accuracy, setAccuracy] = useState(String(bound));
  const [samples, setSamples] = useState<readonly Upload[]>([]);
  const [search, setSearch] = useState<RunInfo | "starting" | null>(null);
  const [error, setError] = useState<unknown>(null);
  const started = search === "starting" ? null : search;
  const searchId = started?.id;
  useEffect(() => {
    let hasLeft = false;
    const show = (latest: RunInfo) => {
      if (hasLeft) return true;
      setSearch(latest);
      if (latest.results.fp32 && !isUnderWay(latest.status))
        navigate(`${addressOf(latest)}?step=${latest.steps}&tab=numerics`);
      return false;
    };
    if (searchId) watchRun(searchId, show).catch(setError);
    return () => {
      hasLeft = true;
    };
  }, [searchId]);
  if (!run?.graph_id) return null;

  const submit = (event: FormEvent) => {
    event.preventDefault();
    setError(null);
    setSearch("starting");
    startSearch(run.id, accuracy, samples).then(setSearch, (failure: unknown) => {
      setSearch(null);
      setError(failure);
    });
  };
  const failure = error ?? started?.error?.message;
  return (
    <Section title="What must stay in fp32">
      {started && isUnderWay(started.status) ? (
        <RunProgress run={started} />
      ) : (
        <form className="fp32-form" onSubmit={submit}>
          <label>
            Largest error
            <input
              type="number"
              min={0}
              step="any"
              required
              value={accuracy}
              onChange={({ target }) => setAccuracy(target.value)}
            />
          </label>
          <label className="button" title="Real inputs, as .npy or .npz files">
            {samples.length > 0 ? `Samples (${samples.length})` : "Samples…"}
            <input
              type="file"
              multiple
              accept=".npy,.npz"
              aria-label="Samples"
              onChange={({ target }) => setSamples(pickedFiles(target.files))}
            />
          </label>
          <button type="submit" className="primary" disabled={search === "starting"}>
            Find the nodes
          </button>
        </form>
      )}
      {started?.status === "cancelled" && <p className="muted">The search was cancelled.</p>}
      {failure ? <ErrorNote error={failure} /> : null}
    </Section>
  );
}
