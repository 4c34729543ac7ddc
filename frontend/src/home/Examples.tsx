import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { examplesQuery } from "../api/catalog";
import { api, dataOf, type RunInfo, type Schemas } from "../api/client";
import { addressOf, watchRun } from "../api/work";
import { navigate, useAddress } from "../state/address";
import { attempt, ErrorNote } from "../ui/Alerts";
import { counted } from "../ui/text";

/** Run an example, and open it as soon as the pass that it is about has made a step. */
async function openExample({ name, focus, tab }: Schemas["Example"]): Promise<void> {
  const { visit } = useAddress.getState();
  const { id } = await dataOf(api.POST("/api/v1/examples/{name}", { params: { path: { name } } }));
  const hasLeft = () => useAddress.getState().visit !== visit;
  const focusedPass = ({ passes }: RunInfo) =>
    passes.find((each) => each.steps > 0 && each.name.split("+").includes(focus ?? ""));
  const run = await watchRun(id, (now) => hasLeft() || !focus || Boolean(focusedPass(now)));
  const step = String(focusedPass(run)?.first_step ?? 0);
  if (!hasLeft())
    navigate(`${addressOf(run)}?${new URLSearchParams({ step, ...(tab && { tab }) })}`);
}

export function Examples() {
  const { data: examples = [], error } = useQuery(examplesQuery);
  const [starting, setStarting] = useState<string | null>(null);
  const open = async (example: Schemas["Example"]) => {
    setStarting(example.name);
    await attempt(() => openExample(example));
    setStarting(null);
  };
  const cards = (list: readonly Schemas["Example"][]) =>
    list.map((example) => (
      <button
        key={example.name}
        type="button"
        disabled={starting !== null && starting !== example.name}
        onClick={() => starting ?? open(example)}
      >
        {example.job && <span className="job">{example.job}</span>}
        <strong>{example.title}</strong>
        <span className="muted">{example.description}</span>
        <code className="accent">{starting === example.name ? "running…" : example.focus}</code>
      </button>
    ));
  const others = examples.filter(({ job }) => !job);
  return (
    <section aria-label="Examples">
      <h2>Examples</h2>
      {error ? <ErrorNote error={error} /> : null}
      <div className="examples leading">{cards(examples.filter(({ job }) => job))}</div>
      {others.length > 0 && (
        <details className="more-examples">
          <summary>{counted(others.length, "more example")}</summary>
          <div className="examples">{cards(others)}</div>
        </details>
      )}
    </section>
  );
}
