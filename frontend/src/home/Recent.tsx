import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useDeferredValue, useState } from "react";
import type { RunInfo } from "../api/client";
import { addressOf, isRun, pollWhileRunning, recentWork, type Work } from "../api/work";
import { hasGaps } from "../trace/gaps";
import { ErrorNote } from "../ui/Alerts";
import { Link } from "../ui/Link";
import { ago, counted } from "../ui/text";
import { NOT_KEPT } from "../wire/queries";
import { usePipelines } from "../work/Choice";
import { Manage } from "../work/Manage";
import { RunRows } from "../work/RunRows";
import { StatusTag } from "../work/RunStatus";
import { describeRun } from "../work/traits";
import { filtered, type Group, groupsOf } from "./groups";

const FIRST_GROUPS = 8;
/** How many graphs and runs are fetched: at first, for a filter, and at most. */
const FETCHED = { first: 60, filtered: 960, most: 10_000 };

function facts(work: Work): string {
  if (!isRun(work)) return `${work.dialect} graph · ${counted(work.nodes, "node")}`;
  const stages = counted(work.passes.length, "stage");
  if (work.kind === "import") return `dump · ${counted(work.lineage_count, "lineage")} · ${stages}`;
  const { pipeline, passes, target, precision } = work.settings;
  const settings = passes.length > 0 ? [pipeline, target, precision] : [stages];
  return ["trace file", ...settings].filter(Boolean).join(" · ");
}

export function Recent() {
  const [pages, setPages] = useState(1);
  const [filter, setFilter] = useState("");
  const sought = useDeferredValue(filter).trim();
  const pipelines = usePipelines();
  const limit = Math.min(FETCHED[sought ? "filtered" : "first"] * pages, FETCHED.most);
  const { data, error, refetch, isPlaceholderData } = useQuery({
    queryKey: ["recent", limit],
    queryFn: () => recentWork(limit),
    refetchInterval: ({ state }) => pollWhileRunning(state.data?.runs),
    placeholderData: keepPreviousData,
    ...NOT_KEPT,
  });
  const textOf = (work: Work, among: readonly RunInfo[]) =>
    isRun(work) && work.graph_id
      ? `${work.name} ${work.status} ${describeRun(work, among, pipelines)}`
      : `${work.name} ${facts(work)}`;
  const all = groupsOf(data?.graphs ?? [], data?.runs ?? []);
  const groups = filtered(all, sought, textOf);
  const shown = groups.slice(0, FIRST_GROUPS * pages);
  const hasMore = groups.length > shown.length || (data?.hasMore && limit < FETCHED.most);
  return (
    <section aria-label="Recent work">
      <div className="recent-head">
        <h2>Recent work</h2>
        {all.length > 0 && (
          <input
            type="search"
            aria-label="Filter"
            placeholder="Filter by name, chip, shape…"
            value={filter}
            onChange={({ target }) => setFilter(target.value)}
          />
        )}
      </div>
      {error ? <ErrorNote error={error} /> : null}
      {data && !isPlaceholderData && groups.length === 0 && (
        <p className="muted">
          {all.length > 0 ? "Nothing recent matches." : "What you open and run is kept here."}
        </p>
      )}
      <ul className="recent">
        {shown.map((group) => (
          <Entry key={group.head.id} group={group} onChanged={refetch} />
        ))}
      </ul>
      {hasMore && (
        <button type="button" className="link" onClick={() => setPages(pages * 4)}>
          Show more
        </button>
      )}
    </section>
  );
}

function Entry({ group: { head, runs, shown }, onChanged }: { group: Group; onChanged(): void }) {
  return (
    <li>
      <p>
        <Link className="clip" href={addressOf(head)} title={head.name}>
          {head.name}
        </Link>
        {isRun(head) && (head.status !== "done" || hasGaps(head)) && <StatusTag run={head} />}
      </p>
      <Manage work={head} onRenamed={onChanged} onDeleted={onChanged} />
      <span className="muted clip">{facts(head)}</span>
      <time className="muted" dateTime={head.created}>
        {ago(head.created)}
      </time>
      {!isRun(head) && shown.length > 0 && (
        <RunRows graph={head} runs={shown} among={runs} onChanged={onChanged} />
      )}
    </li>
  );
}
