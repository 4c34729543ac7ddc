import { goToStep, useViewer } from "../state/viewer";
import { lastStep, passAt } from "../trace/passes";
import type { Pass } from "../trace/records";
import { counted, number, shortPassName } from "../ui/text";
import { VirtualList } from "../ui/VirtualList";

export function PassList() {
  const summary = useViewer((state) => state.summary);
  const current = useViewer((state) => passAt(state.summary, state.view.step));
  const { passes, error } = summary;
  return (
    <>
      <div className="list-head pass-row">
        <h2>Passes</h2>
        <span>Steps</span>
        <abbr title="TransData nodes after the pass" className="transdata">
          TD
        </abbr>
        <abbr title="Cast nodes after the pass" className="casts">
          Cast
        </abbr>
      </div>
      <VirtualList
        label="Passes"
        className="passes"
        count={passes.length}
        rowHeight={22}
        current={current && passes.indexOf(current)}
      >
        {(index) => (
          <PassRow
            pass={passes[index]}
            previous={passes[index - 1]}
            isCurrent={passes[index] === current}
            hasFailed={passes[index].steps > 0 && error?.step === lastStep(passes[index])}
          />
        )}
      </VirtualList>
    </>
  );
}

interface RowProps {
  pass: Pass;
  previous: Pass | undefined;
  isCurrent: boolean;
  hasFailed: boolean;
}

function PassRow({ pass, previous, isCurrent, hasFailed }: RowProps) {
  const effect = pass.steps ? counted(pass.steps, "step") : "no change";
  const count = (key: "transdata" | "casts") => (
    <span className={pass[key] === (previous?.[key] ?? 0) ? "faint" : ""}>{number(pass[key])}</span>
  );
  return (
    <button
      type="button"
      className={`row pass-row ${hasFailed ? "failed" : ""}`}
      data-unchanged={pass.steps === 0 || undefined}
      aria-current={isCurrent}
      title={`${pass.name}: ${effect}, leaving ${counted(pass.nodes, "node")}`}
      onClick={() => goToStep(pass.steps ? pass.first_step : pass.first_step - 1)}
    >
      <span className="clip">{shortPassName(pass.name)}</span>
      <span>{pass.steps ? number(pass.steps) : "–"}</span>
      {count("transdata")}
      {count("casts")}
    </button>
  );
}
