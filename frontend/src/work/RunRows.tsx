/** The runs of one graph, newest first. */

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { GraphInfo, RunInfo } from "../api/client";
import { addressOf, runsOfQuery } from "../api/work";
import { ErrorNote } from "../ui/Alerts";
import { Link } from "../ui/Link";
import { Section } from "../ui/Section";
import { ago, counted, number } from "../ui/text";
import { usePipelines } from "./Choice";
import { Manage } from "./Manage";
import { StatusTag } from "./RunStatus";
import { describeRun } from "./traits";

const FIRST_ROWS = 4;

interface Props {
  graph: GraphInfo;
  runs: readonly RunInfo[];
  /** All the graph's runs, if `runs` are only those that match a filter. */
  among?: readonly RunInfo[];
  onChanged(): void;
}

export function RunRows({ graph, runs, among = runs, onChanged }: Props) {
  const [shown, setShown] = useState(FIRST_ROWS);
  const pipelines = usePipelines();
  return (
    <ul className="run-rows" aria-label={`Runs of ${graph.name}`}>
      {runs.slice(0, shown).map((run) => {
        const traits = describeRun(run, among, pipelines);
        const isNamed = run.name !== graph.name && !run.name.includes(" (what if: ");
        const last = run.status === "done" && run.passes.at(-1);
        return (
          <li key={run.id}>
            <Link href={addressOf(run)} title={traits}>
              {isNamed && <strong>{run.name} </strong>}
              {traits}
            </Link>
            <Manage work={run} onRenamed={onChanged} onDeleted={onChanged} />
            <span className="muted">
              {last ? (
                `${number(last.transdata)} TransData · ${number(last.casts)} Cast`
              ) : (
                <StatusTag run={run} />
              )}
            </span>
            <time className="muted" dateTime={run.created}>
              {ago(run.created)}
            </time>
          </li>
        );
      })}
      {runs.length > shown && (
        <li>
          <button type="button" className="link" onClick={() => setShown(shown * 5)}>
            {counted(runs.length - shown, "older run")}
          </button>
        </li>
      )}
    </ul>
  );
}

/** A section of the inspector. `except` is the id of the run in view. */
export function GraphRuns({ graph, except }: { graph: GraphInfo; except?: string }) {
  const { data, error, refetch } = useQuery(runsOfQuery(graph.id));
  const runs = data?.items.filter(({ id }) => id !== except) ?? [];
  if (error) return <ErrorNote error={error} />;
  if (runs.length === 0) return null;
  return (
    <Section title={except ? "Other runs of this graph" : "Runs"}>
      <RunRows graph={graph} runs={runs} among={data?.items} onChanged={refetch} />
    </Section>
  );
}
