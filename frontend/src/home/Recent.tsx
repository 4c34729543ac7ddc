import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { addressOf, isRun, recentWork, type Work } from "../api/work";
import { hasGaps } from "../trace/gaps";
import { isUnderWay } from "../trace/records";
import { ErrorNote } from "../ui/Alerts";
import { Link } from "../ui/Link";
import { ago, counted } from "../ui/text";
import { NOT_KEPT } from "../wire/queries";
import { Manage } from "../work/Manage";
import { StatusTag } from "../work/RunStatus";

const PAGE = 10;
const MOST = 10_000;
const REFRESH_MS = 1500;

function describe(work: Work): string[] {
  if (!isRun(work)) return [`${work.dialect} graph`, counted(work.nodes, "node")];
  const steps = counted(work.steps, "step");
  if (work.kind === "import") {
    return [
      counted(work.lineage_count ?? 0, "lineage"),
      counted(work.passes.length, "stage"),
      steps,
    ];
  }
  const { pipeline, passes, target, precision } = work.settings;
  if (passes.length === 0) return [counted(work.passes.length, "stage"), steps];
  return [pipeline ?? counted(passes.length, "pass", "passes"), target, precision, steps];
}

export function Recent() {
  const [limit, setLimit] = useState(PAGE);
  const {
    data: recent,
    error,
    refetch,
  } = useQuery({
    queryKey: ["recent", limit],
    queryFn: () => recentWork(limit),
    refetchInterval: ({ state }) =>
      state.data?.items.some((work) => isRun(work) && isUnderWay(work.status)) && REFRESH_MS,
    placeholderData: keepPreviousData,
    ...NOT_KEPT,
  });
  const refresh = () => void refetch();
  return (
    <section aria-label="Recent work">
      <h2>Recent work</h2>
      {error ? <ErrorNote error={error} /> : null}
      {recent?.items.length === 0 && <p className="muted">What you open and run is kept here.</p>}
      <ul className="recent">
        {recent?.items.map((work) => (
          <li key={addressOf(work)}>
            <p>
              <Link className="clip" href={addressOf(work)}>
                {work.name}
              </Link>
              {isRun(work) && (work.status !== "done" || hasGaps(work)) && <StatusTag run={work} />}
            </p>
            <Manage work={work} onRenamed={refresh} onDeleted={refresh} />
            <span className="muted clip">{describe(work).join(" · ")}</span>
            <time className="muted" dateTime={work.created}>
              {ago(work.created)}
            </time>
          </li>
        ))}
      </ul>
      {recent?.hasMore && limit < MOST && (
        <button type="button" className="link" onClick={() => setLimit(Math.min(limit * 4, MOST))}>
          Show more
        </button>
      )}
    </section>
  );
}
