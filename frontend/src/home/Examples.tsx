import { useState } from "react";
import { loadExamples } from "../api/catalog";
import { api, dataOf, type Schemas } from "../api/client";
import { addressOf, watchRun } from "../api/work";
import { navigate, useAddress } from "../state/address";
import { isUnderWay } from "../trace/records";
import { attempt, ErrorNote } from "../ui/Alerts";
import { useLoaded } from "../ui/async";

/** Run an example, and open it as soon as the pass that it is about has made a step. */
async function openExample({ name, focus }: Schemas["Example"]): Promise<void> {
  const { visit } = useAddress.getState();
  const { id } = await dataOf(api.POST("/api/v1/examples/{name}", { params: { path: { name } } }));
  for await (const run of watchRun(id)) {
    if (useAddress.getState().visit !== visit) return;
    const pass = run.passes.find(
      (each) => each.steps > 0 && each.name.split("+").includes(focus ?? ""),
    );
    if (pass || !focus || !isUnderWay(run.status)) {
      return navigate(`${addressOf(run)}?step=${pass?.first_step ?? 0}`);
    }
  }
}

export function Examples() {
  const { value: examples, error } = useLoaded(loadExamples);
  const [starting, setStarting] = useState<string | null>(null);
  const open = async (example: Schemas["Example"]) => {
    setStarting(example.name);
    await attempt(() => openExample(example));
    setStarting(null);
  };
  return (
    <section aria-label="Examples">
      <h2>Examples</h2>
      {error ? <ErrorNote error={error} /> : null}
      <div className="examples">
        {examples?.map((example) => (
          <button
            key={example.name}
            type="button"
            disabled={starting !== null && starting !== example.name}
            onClick={() => starting ?? open(example)}
          >
            <strong>{example.title}</strong>
            <span className="muted">{example.description}</span>
            <code className="accent">{starting === example.name ? "running…" : example.focus}</code>
          </button>
        ))}
      </div>
    </section>
  );
}
