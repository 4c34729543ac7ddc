import { memo } from "react";
import { isTransData } from "../graph/conversions";
import { physical, shortDtype } from "../graph/ports";
import { marks } from "../state/overlays";
import { goToStep, useViewer } from "../state/viewer";
import { lastStep, passAt } from "../trace/passes";
import type { Step } from "../trace/records";
import type { Span } from "../trace/span";
import { Clipped } from "../ui/Clipped";
import { counted, number, shortPassName } from "../ui/text";
import { VirtualList } from "../ui/VirtualList";

/** The steps of the current span, so the list is never taller than a browser can scroll. */
export function StepList() {
  const scene = useViewer((state) => state.scene);
  const summary = useViewer((state) => state.summary);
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
        rowHeight={22}
        current={step - span.from - 1}
      >
        {(index) => (
          <StepRow
            span={span}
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

function opsOf(step: Step, kind: "add" | "remove"): string {
  const nodes = step.edits.flatMap((edit) => (edit.kind === kind ? [edit.node] : []));
  const kernels = nodes.filter((node) => !node.constant);
  const shown = kernels.length > 0 ? kernels : nodes;
  if (shown.some((node) => node.op !== shown[0].op)) return String(shown.length);
  return shown.length > 1 ? `${shown.length} ${shown[0].op}` : (shown[0]?.op ?? "");
}

/** What a new conversion gives, which tells the steps at one node apart. */
function outcomeOf({ edits }: Step): string | undefined {
  const node = edits.findLast((edit) => edit.kind === "add")?.node;
  const side = node?.outputs?.[0] && physical(node.outputs[0]);
  if (node?.op === "Cast") return shortDtype(side?.dtype);
  return node && isTransData(node.op) ? side?.format : undefined;
}

const StepRow = memo(
  ({ span, step, isCurrent }: { span: Span; step: Step; isCurrent: boolean }) => {
    const [added, removed] = [opsOf(step, "add"), opsOf(step, "remove")];
    const name = step.node ?? step.changed[0] ?? "";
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
        {step.failed && <span>failed</span>}
        {added && <span className="added">+{added}</span>}
        {removed && <span className="removed">−{removed}</span>}
        {!added && !removed && !step.failed && <span className="changed">~{subject?.op}</span>}
        <Clipped className="subject" text={name} />
        {name.length < 12 && <span className="outcome">{outcomeOf(step)}</span>}
        {marked.map(({ color, steps }) => (
          <i key={color} className="dot" style={{ color }} title={steps.get(step.index)} />
        ))}
      </button>
    );
  },
);
