import { memo, useMemo } from "react";
import { marks } from "../state/overlays";
import { goToStep, useViewer } from "../state/viewer";
import { lastStep, passAt } from "../trace/passes";
import type { Step } from "../trace/records";
import type { Span } from "../trace/span";
import { Clipped } from "../ui/Clipped";
import { type SharedWords, sharedWords } from "../ui/clipping";
import { counted, number, shortPassName } from "../ui/text";
import { VirtualList } from "../ui/VirtualList";
import { stepRowOf } from "./stepRow";

/** The steps of the current span, so the list is never taller than a browser can scroll. */
export function StepList() {
  const scene = useViewer((state) => state.scene);
  const summary = useViewer((state) => state.summary);
  const steps = scene?.span.steps;
  const shared = useMemo(
    () => sharedWords(steps?.map((each) => each.node ?? stepRowOf(each).name) ?? []),
    [steps],
  );
  if (!scene) return null;
  const { span, step } = scene;
  const pass = passAt(summary, step);
  if (!pass) return <p className="hint steps-hint">Choose a pass to list its steps.</p>;
  const [earlier, later] = [span.from + 1 - pass.first_step, lastStep(pass) - span.to];
  return (
    <>
      <div className="list-head">
        <h2 className="clip" title={pass.name}>
          {shortPassName(pass.name)}
        </h2>
        <span>
          {number(step - pass.first_step + 1)} of {number(pass.steps)}
        </span>
      </div>
      {earlier > 0 && (
        <button type="button" className="link more" onClick={() => goToStep(span.from)}>
          {counted(earlier, "earlier step")}
        </button>
      )}
      <VirtualList
        key={span.from}
        label="Steps"
        className="steps"
        count={span.steps.length}
        rowHeight={34}
        current={step - span.from - 1}
      >
        {(index) => (
          <StepRow
            span={span}
            shared={shared}
            step={span.steps[index]}
            isCurrent={span.steps[index].index === step}
          />
        )}
      </VirtualList>
      {later > 0 && (
        <button type="button" className="link more" onClick={() => goToStep(span.to + 1)}>
          {counted(later, "later step")}
        </button>
      )}
    </>
  );
}

interface RowProps {
  span: Span;
  step: Step;
  shared: SharedWords;
  isCurrent: boolean;
}

const StepRow = memo(({ span, step, shared, isCurrent }: RowProps) => {
  const { added, removed, name, site, outcome } = stepRowOf(step);
  const subject = span.idsNamed(name).map(span.at(step.index)).find(Boolean);
  const marked = marks.useAll().filter(({ steps }) => steps.has(step.index));
  return (
    <button
      type="button"
      className={`row step-row ${step.failed ? "failed" : ""}`}
      aria-current={isCurrent}
      title={step.reason.text}
      onClick={() => goToStep(step.index)}
    >
      <span className="index">{step.index}</span>
      <div className="lines">
        <div>
          {step.failed && <span>failed</span>}
          {added && <span className="added clip">+{added}</span>}
          {removed && <span className="removed clip">−{removed}</span>}
          {!added && !removed && !step.failed && (
            <span className="changed clip">~{subject?.op}</span>
          )}
          <span className="outcome">{outcome}</span>
        </div>
        <div className="subject">
          <Clipped text={name} shared={shared} />
          {site && <span className="faint">at</span>}
          {site && <Clipped className="site" text={site} shared={shared} />}
        </div>
      </div>
      {marked.map(({ color, steps }) => (
        <i key={color} className="dot" style={{ color }} title={steps.get(step.index)} />
      ))}
    </button>
  );
});
