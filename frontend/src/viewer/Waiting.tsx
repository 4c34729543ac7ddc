import { useNodesLoaded } from "../api/snapshots";
import { changeView, useViewer } from "../state/viewer";
import { isUnderWay } from "../trace/records";
import { ErrorNote } from "../ui/Alerts";
import { Link } from "../ui/Link";
import { number } from "../ui/text";
import { useOpened } from "../work/opened";
import { activityOf } from "../work/RunProgress";
import { WholeGraph } from "./WholeGraph";

/** Over the stage, while it does not show what was asked for. */
export function Waiting() {
  const { scene, view, summary, error, trace } = useViewer();
  const isStillborn = !scene && summary.passes.length === 0 && summary.error;
  if (error || isStillborn) {
    return (
      <div className="stage-note">
        <ErrorNote error={isStillborn ? summary.error?.message : error}>
          {!isStillborn && (
            <button type="button" onClick={() => changeView({})}>
              Try again
            </button>
          )}
        </ErrorNote>
      </div>
    );
  }
  if (scene?.view === view) return scene.span.isExcerpt && <WholeGraph excerpt={scene.span} />;
  const isAhead = view.step > summary.steps || summary.passes.length === 0;
  return (
    <div role="status" className="stage-note waiting">
      {trace && isUnderWay(summary.status) && isAhead ? <Progress /> : <Loading />}
    </div>
  );
}

/** A graph with more nodes than this takes seconds to load. */
const SLOW_TO_LOAD = 30_000;

function Loading() {
  const total = useOpened(({ graph, run }) => (run ? 0 : (graph?.nodes ?? 0)));
  return total > SLOW_TO_LOAD ? <NodesLoaded total={total} /> : "Loading…";
}

function NodesLoaded({ total }: { total: number }) {
  const loaded = useNodesLoaded();
  return (
    <>
      <p>
        {number(loaded)} of {number(total)} nodes loaded · <Link href="/">Cancel</Link>
      </p>
      <progress aria-label="Nodes loaded" max={total} value={loaded} />
    </>
  );
}

function Progress() {
  const run = useOpened((opened) => opened.run);
  if (!run?.progress?.total) return <p className="clip">{run ? activityOf(run) : "Starting"}…</p>;
  const { done, total } = run.progress;
  return (
    <>
      <p className="clip">
        {number(done)} of {number(total)} {run.kind === "import" ? "stages read" : "passes run"}
        <span className="muted"> · {activityOf(run)}</span>
      </p>
      <progress max={total} value={done} />
    </>
  );
}
