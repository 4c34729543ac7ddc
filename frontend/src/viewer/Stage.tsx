import { useEffect, useMemo } from "react";
import { GraphView } from "../canvas";
import type { Frame } from "../graph/view";
import { heats } from "../state/overlays";
import { useTheme } from "../state/preferences";
import { nodeNamed, type Scene } from "../state/scene";
import { enterSubgraph, openBlock, select, useCamera, useViewer } from "../state/viewer";
import { inferenceFailureOf } from "../trace/records";
import { ErrorBoundary } from "../ui/ErrorBoundary";
import { number } from "../ui/text";
import { drawing } from "./drawing";
import { useLookAhead } from "./lookAhead";
import { TextDiff } from "./TextDiff";
import { Tools } from "./Tools";
import { Waiting } from "./Waiting";

export function Stage() {
  const scene = useViewer((state) => state.scene);
  const hasText = useViewer((state) => Boolean(state.trace?.source.text));
  return (
    <>
      <div className="bar stage-bar">
        <Tools bar="stage" />
      </div>
      <div className="stage">
        <ErrorBoundary>
          {scene &&
            (scene.view.mode === "text" && hasText ? (
              <TextDiff scene={scene} />
            ) : (
              <Drawing scene={scene} />
            ))}
        </ErrorBoundary>
        <Waiting />
      </div>
    </>
  );
}

function Drawing({ scene }: { scene: Scene }) {
  const theme = useTheme();
  const heat = heats.useAll().at(-1);
  const summary = useViewer((state) => state.summary);
  const culprit = useMemo(() => inferenceFailureOf(summary), [summary]);
  const { view, step, baseline, reveal } = scene;
  const blamed = step >= (culprit?.step ?? 0) ? culprit?.node : null;
  const revealed = nodeNamed(scene, reveal?.name)?.id;
  useEffect(() => {
    if (reveal && revealed !== undefined) drawing.current?.reveal(revealed);
  }, [reveal, revealed]);
  const restored = useViewer(({ restored }) => (restored?.view === view ? restored.camera : null));
  useEffect(() => {
    if (restored) drawing.current?.moveTo(restored);
  }, [restored]);
  useLookAhead(scene);
  const announce = (frame: Frame) => {
    if (frame === scene.frame) document.body.dataset.drawn = String(step);
  };
  return (
    <GraphView
      ref={drawing}
      source={scene.source}
      options={scene.options}
      frame={scene.frame}
      subject={scene.subject}
      mode={view.mode === "text" || baseline.step === step ? "single" : view.mode}
      theme={theme}
      selection={scene.selection}
      heat={heat}
      failed={nodeNamed(scene, scene.record?.failed ? scene.record.node : blamed)?.id}
      captions={[`Before · step ${number(baseline.step)}`, `After · step ${number(step)}`]}
      onSelect={select}
      onEnterSubgraph={enterSubgraph}
      onOpenBlock={openBlock}
      onPainted={announce}
      onCamera={(camera, isChosen) => useCamera.setState({ camera, isChosen })}
    />
  );
}
