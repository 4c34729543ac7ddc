/** `/graphs/{id}` and `/runs/{id}`: the viewer, fed by the server and tied to the address. */

import { useEffect, useState } from "react";
import type { RunInfo } from "../api/client";
import { graphSource, runSource } from "../api/sources";
import { getGraph, getRun, isBusy, watchRun } from "../api/work";
import { navigate } from "../state/address";
import { keepPlaceInAddress } from "../state/permalink";
import { type Place, parsePlace } from "../state/place";
import { closeTrace, goToFailure, openTrace, updateSummary, useViewer } from "../state/viewer";
import { Link } from "../ui/Link";
import { Viewer } from "../viewer/Viewer";
import { Manage } from "../work/Manage";
import { Origin } from "../work/Origin";
import { useOpened } from "../work/opened";
import { RunForm } from "../work/RunForm";
import { RunStatus } from "../work/RunStatus";
import { Brand, DeadEnd } from "./Brand";

/** The place of an address that asks for none: it gives way to a failure, until the user moves. */
const UNCHOSEN = parsePlace("");

function showFailure(): void {
  if (useViewer.getState().view === UNCHOSEN.view) goToFailure();
}

async function openGraph(id: string, place: Place, left: AbortSignal): Promise<void> {
  const graph = await getGraph(id);
  if (left.aborted) return;
  useOpened.setState({ graph });
  const { warnings } = graph;
  openTrace(
    graphSource(graph),
    { status: "done", steps: 0, passes: [], warnings, error: null, results: {} },
    place,
  );
  showFailure();
}

async function openRun(id: string, place: Place, left: AbortSignal): Promise<void> {
  const show = (run: RunInfo) => {
    const isOpen = useOpened.getState().run !== null;
    useOpened.setState({ run });
    if (isOpen) updateSummary(run);
    else openTrace(runSource(run), run, place);
    showFailure();
  };
  const first = await getRun(id);
  if (left.aborted) return;
  show(first);
  if (first.graph_id !== null) {
    const graph = await getGraph(first.graph_id);
    if (!left.aborted) useOpened.setState({ graph });
  }
  if (!isBusy(first)) return;
  await watchRun(id, (run) => {
    if (!left.aborted) show(run);
    return left.aborted;
  });
}

export function TracePage({ kind, id }: { kind: "graphs" | "runs"; id: string }) {
  const [error, setError] = useState<unknown>(null);
  useEffect(() => {
    const leaving = new AbortController();
    const open = kind === "runs" ? openRun : openGraph;
    const stopWriting = keepPlaceInAddress();
    open(id, location.search ? parsePlace(location.search) : UNCHOSEN, leaving.signal).catch(
      setError,
    );
    return () => {
      leaving.abort();
      stopWriting();
      closeTrace();
      useOpened.setState({ graph: null, run: null });
    };
  }, [kind, id]);
  if (error) return <DeadEnd error={error} />;
  return (
    <Viewer>
      <Brand compact />
      <Heading />
    </Viewer>
  );
}

function Heading() {
  const { graph, run } = useOpened();
  const work = run ?? graph;
  if (!work) return null;
  const onRenamed = (name: string) =>
    useOpened.setState(run ? { run: { ...run, name } } : { graph: graph && { ...graph, name } });
  return (
    <>
      <title>{`${work.name} · PassLens`}</title>
      <div className="heading">
        <h1 className="clip" title={work.name}>
          {work.name}
        </h1>
        <Manage work={work} onRenamed={onRenamed} onDeleted={() => navigate("/")} />
      </div>
      {run && <RunStatus run={run} />}
      {run && run.graph_id === null && <Origin run={run} />}
      {graph && (
        <>
          <RunForm graph={graph} run={run} />
          <Link
            className="button quiet"
            title="Edit the graph's text and choose passes"
            href={`/editor?graph=${graph.id}${run ? `&run=${run.id}` : ""}`}
          >
            Edit
          </Link>
        </>
      )}
    </>
  );
}
