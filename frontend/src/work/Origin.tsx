import { useState } from "react";
import type { RunInfo } from "../api/client";
import { addressOf, storeStep } from "../api/work";
import { navigate } from "../state/address";
import { useViewer } from "../state/viewer";
import { attempt } from "../ui/Alerts";
import { counted } from "../ui/text";

/** In place of the run form, for a trace that has no stored graph: a dump or a trace file. */
export function Origin({ run }: { run: RunInfo }) {
  const isShown = useViewer((state) => state.scene !== null);
  const [isStoring, setStoring] = useState(false);
  const openStep = async () => {
    setStoring(true);
    await attempt(async () =>
      navigate(addressOf(await storeStep(run, useViewer.getState().view.step))),
    );
    setStoring(false);
  };
  return (
    <div className="run-form">
      {run.lineages.length > 1 && (
        <label className="choice" title="Lineage: the successive states of one graph of the dump">
          <span>Lineage</span>
          <select
            aria-label="Lineage"
            value={run.id}
            onChange={({ target }) => navigate(`/runs/${target.value}`)}
          >
            {run.lineages.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        </label>
      )}
      <button
        type="button"
        title="Store the graph at this step, to run passes on it or to edit it"
        disabled={!isShown || isStoring}
        onClick={openStep}
      >
        Open as a graph
      </button>
      {run.skipped.length > 0 && (
        <button
          type="button"
          className="quiet muted"
          onClick={() => useViewer.setState({ panel: "run" })}
        >
          {counted(run.skipped.length, "file")} skipped
        </button>
      )}
    </div>
  );
}
