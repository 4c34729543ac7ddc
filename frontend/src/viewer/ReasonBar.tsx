import { useMemo } from "react";
import type { Scene } from "../state/scene";
import { goToPlace, useViewer } from "../state/viewer";
import { isUnderWay, type Step } from "../trace/records";
import { counted, number, shortPassName } from "../ui/text";
import { headlineOf, passesBetween } from "./headline";
import { Tools } from "./Tools";

/** Why this step happened, or what a range did. Its height is fixed, so that the drawing below never shifts. */
export function ReasonBar() {
  const scene = useViewer((state) => state.scene);
  const error = useViewer((state) => state.summary.error);
  const isRange = Boolean(scene && scene.baseline.step !== Math.max(0, scene.step - 1));
  const record = isRange && !scene?.record?.failed ? undefined : scene?.record;
  const frame = isRange ? scene?.frame : undefined;
  const headline = useMemo(() => frame && headlineOf(frame), [frame]);
  const text = record?.reason.text ?? headline;
  return (
    <section className={`reason ${record?.failed ? "failed" : ""}`} aria-label="Reason">
      <div className="reason-head">
        {scene && (isRange ? <Range scene={scene} /> : <strong>Step {number(scene.step)}</strong>)}
        {record && <Tags step={record} />}
        <span className="spacer" />
        <Tools bar="reason" />
        {scene && <Totals scene={scene} />}
        {error?.step && error.step !== scene?.step ? (
          <button
            type="button"
            className="link removed"
            title={error.message}
            onClick={() => goToPlace(error.step ?? 0, error.node)}
          >
            Failed at step {number(error.step)}
          </button>
        ) : null}
      </div>
      <p aria-live="polite" title={text}>
        {text ?? (scene && <Start />)}
      </p>
    </section>
  );
}

function Range({ scene: { baseline, step } }: { scene: Scene }) {
  const passes = useViewer((state) => passesBetween(state.summary, baseline.step, step));
  return (
    <>
      <strong>
        Step {number(baseline.step)} to {number(step)}
      </strong>
      <span className="clip mono" title={passes}>
        {passes}
      </span>
    </>
  );
}

function Start() {
  const { steps, status, error } = useViewer((state) => state.summary);
  if (steps > 0 || isUnderWay(status)) {
    return (
      <>
        The graph as it was read. <kbd>→</kbd> takes a step, and <kbd>Shift</kbd> <kbd>→</kbd> a
        whole pass.
      </>
    );
  }
  return error?.message ?? "No pass changed this graph.";
}

function Tags({ step }: { step: Step }) {
  const isInferred = step.reason.facts?.evidence === "inferred";
  return (
    <>
      <span className="clip mono" title={step.pass}>
        {shortPassName(step.pass)}
      </span>
      {step.failed && <span className="tag bad">failed</span>}
      {isInferred && (
        <span
          className="tag warn"
          title="Worked out from two dumps; the compiler recorded no reason."
        >
          inferred
        </span>
      )}
      {step.exactness && step.exactness !== "exact" && (
        <span className="tag" title="This rewrite may change the numbers.">
          {step.exactness}
        </span>
      )}
    </>
  );
}

function Totals({ scene: { frame } }: { scene: Scene }) {
  return (["added", "removed", "changed"] as const).map((kind, index) => {
    const { size } = frame[kind];
    if (size === 0) return null;
    return (
      <span key={kind} className={kind} title={`${counted(size, "node")} ${kind}`}>
        {"+−~"[index]}
        {number(size)}
      </span>
    );
  });
}
