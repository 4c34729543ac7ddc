import type { Scene } from "../state/scene";
import { useShortcut } from "../state/shortcuts";
import type { View } from "../state/view";
import { changeView, useViewer } from "../state/viewer";
import { passEndAfter } from "../trace/passes";
import { Segments } from "../ui/Segments";
import type { Tool } from "../viewer/parts";
import { StepInput } from "../viewer/StepInput";

const MODES = { split: "Split", overlay: "Overlay", single: "After" };

function Compare({ scene: { view } }: { scene: Scene }) {
  const hasSteps = useViewer((state) => state.summary.steps > 0);
  const hasText = useViewer((state) => Boolean(state.trace?.source.text));
  const modes = {
    ...(hasSteps ? MODES : { split: "Graph" }),
    ...(hasText && { text: "Text" }),
  } as Record<View["mode"], string>;
  useShortcut("v", "View side by side, as an overlay or as text", () => {
    const all = Object.keys(modes) as View["mode"][];
    changeView({ mode: all[(all.indexOf(view.mode) + 1) % all.length] });
  });
  return (
    <>
      {hasSteps && <Baseline view={view} />}
      <Segments
        label="Mode"
        choices={modes}
        value={view.mode}
        onChange={(mode) => changeView({ mode })}
      />
    </>
  );
}

function Baseline({ view: { from, step } }: { view: View }) {
  const choose = (choice: string) => {
    if (choice !== "pass") changeView({ from: choice === "step" ? Math.max(0, step - 1) : null });
    else {
      const end = passEndAfter(useViewer.getState().summary, Math.max(0, step - 1));
      changeView({ from: "pass", step: end });
    }
  };
  useShortcut("p", "Compare a whole pass, or one step", () =>
    choose(from === "pass" ? "" : "pass"),
  );
  return (
    <>
      <select
        aria-label="Compare"
        title="What the current step is compared with (p)"
        value={typeof from === "number" ? "step" : (from ?? "")}
        onChange={({ target }) => {
          choose(target.value);
          target.blur();
        }}
      >
        <option value="">One step</option>
        <option value="pass">Whole pass</option>
        <option value="step">Since step</option>
      </select>
      {typeof from === "number" && (
        <StepInput
          label="Step to compare with"
          step={from}
          onChoose={(from) => changeView({ from })}
        />
      )}
    </>
  );
}

export default { bar: "stage", order: 10, Content: Compare } satisfies Tool;
