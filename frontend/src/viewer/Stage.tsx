import { useEffect } from "react";
import { GraphView } from "../canvas";
import type { Frame } from "../graph/view";
import { heats } from "../state/overlays";
import { useTheme } from "../state/preferences";
import { nodeNamed, type Scene } from "../state/scene";
import { changeView, culpritOf, enterSubgraph, select, useViewer } from "../state/viewer";
import { isUnderWay } from "../trace/records";
import { ErrorNote } from "../ui/Alerts";
import { ErrorBoundary } from "../ui/ErrorBoundary";
import { number } from "../ui/text";
import { drawing } from "./drawing";
import { TextDiff } from "./TextDiff";
import { Tools } from "./Tools";

export function Stage() {
  const scene = useViewer((state) => state.scene);
  return (
    <>
      <div className="bar stage-bar">
        <Tools bar="stage" />
      </div>
      <div className="stage">
        <ErrorBoundary>
          {scene &&
            (scene.view.mode === "text" ? <TextDiff scene={scene} /> : <Drawing scene={scene} />)}
        </ErrorBoundary>
        <Waiting />
      </div>
    </>
  );
}

function Drawing({ scene }: { scene: Scene }) {
  const theme = useTheme();
  const heat = heats.useAll().at(-1);
  const trace = useViewer((state) => state.trace);
  const { view, step, baseline, reveal } = scene;
  const revealed = nodeNamed(scene, reveal?.name)?.id;
  useEffect(() => {
    if (reveal && revealed !== undefined) drawing.current?.reveal(revealed);
  }, [reveal, revealed]);
  const announce = (frame: Frame) => {
    if (frame === scene.frame) document.body.dataset.drawn = String(step);
  };
  return (
    <GraphView
      ref={drawing}
      source={scene.source}
      options={scene.options}
      frame={scene.frame}
      mode={view.mode === "text" || baseline.step === step ? "single" : view.mode}
      theme={theme}
      selection={scene.selection}
      heat={heat}
      failed={nodeNamed(scene, scene.record?.failed ? scene.record.node : culpritOf(trace))?.id}
      captions={[`Before · step ${number(baseline.step)}`, `After · step ${number(step)}`]}
      onSelect={select}
      onEnterSubgraph={enterSubgraph}
      onToggleScope={(scope) => changeView({ scopes: [...view.scopes, scope] })}
      onPainted={announce}
    />
  );
}

function Waiting() {
  const { scene, view, summary, error } = useViewer();
  const failure = error ?? (summary.passes.length === 0 && summary.error?.message);
  if (failure) {
    return (
      <div className="stage-note">
        <ErrorNote error={failure}>
          <button type="button" onClick={() => changeView({})}>
            Try again
          </button>
        </ErrorNote>
      </div>
    );
  }
  if (scene?.view === view) return null;
  const isAhead = isUnderWay(summary.status) && (view.step > summary.steps || !scene);
  return (
    <p role="status" className="stage-note waiting">
      {isAhead ? "Waiting for the run…" : "Loading…"}
    </p>
  );
}
