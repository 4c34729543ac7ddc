import { useCallback, useEffect, useState } from "react";
import { addressOf, isRun, recentWork, type Work } from "../api/work";
import { isUnderWay } from "../trace/records";
import { ErrorNote } from "../ui/Alerts";
import { useLoaded } from "../ui/async";
import { Link } from "../ui/Link";
import { ago, counted } from "../ui/text";
import { Manage } from "../work/Manage";
import { StatusTag } from "../work/RunStatus";

const PAGE = 10;
const MOST = 10_000;
const REFRESH_MS = 1500;

function describe(work: Work): string[] {
  if (!isRun(work)) return [`${work.dialect} graph`, counted(work.nodes, "node")];
  const steps = counted(work.steps, "step");
  if (work.kind === "import") {
    return [counted(work.lineages.length, "lineage"), counted(work.passes.length, "stage"), steps];
  }
  const { pipeline, passes, target, precision } = work.settings;
  if (passes.length === 0) return [counted(work.passes.length, "stage"), steps];
  return [pipeline ?? counted(passes.length, "pass", "passes"), target, precision, steps];
}

export function Recent() {
  // A new object, even with the same limit, loads the list again.
  const [wanted, setWanted] = useState({ limit: PAGE });
  const refresh = useCallback(() => setWanted(({ limit }) => ({ limit })), []);
  const { value, error } = useLoaded(useCallback(() => recentWork(wanted.limit), [wanted]));
  useEffect(() => {
    if (!value?.items.some((work) => isRun(work) && isUnderWay(work.status))) return;
    const timer = setTimeout(refresh, REFRESH_MS);
    return () => clearTimeout(timer);
  }, [value, refresh]);
  return (
    <section aria-label="Recent work">
      <h2>Recent work</h2>
      {error ? <ErrorNote error={error} /> : null}
      {value?.items.length === 0 && <p className="muted">What you open and run is kept here.</p>}
      <ul className="recent">
        {value?.items.map((work) => (
          <li key={addressOf(work)}>
            <p>
              <Link className="clip" href={addressOf(work)}>
                {work.name}
              </Link>
              {isRun(work) && work.status !== "done" && <StatusTag status={work.status} />}
            </p>
            <Manage work={work} onRenamed={refresh} onDeleted={refresh} />
            <span className="muted clip">{describe(work).join(" · ")}</span>
            <time className="muted" dateTime={work.created}>
              {ago(work.created)}
            </time>
          </li>
        ))}
      </ul>
      {value?.hasMore && wanted.limit < MOST && (
        <button
          type="button"
          className="link"
          onClick={() => setWanted({ limit: Math.min(wanted.limit * 4, MOST) })}
        >
          Show more
        </button>
      )}
    </section>
  );
}
