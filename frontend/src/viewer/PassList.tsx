import { memo, useMemo } from "react";
import { usePreferences } from "../state/preferences";
import { jumpToStep, useViewer } from "../state/viewer";
import { type Gap, gapsOf } from "../trace/gaps";
import { lastStep, passAt } from "../trace/passes";
import { isUnderWay, type Pass } from "../trace/records";
import { remark } from "../ui/Alerts";
import { Clipped } from "../ui/Clipped";
import { type SharedWords, sharedWords } from "../ui/clipping";
import { IconButton } from "../ui/Icon";
import { counted, number, shortPassName } from "../ui/text";
import { VirtualList } from "../ui/VirtualList";
import { useOpened } from "../work/opened";

export function PassList() {
  const { passes, error, warnings } = useViewer((state) => state.summary);
  const current = useViewer((state) => passAt(state.summary, state.view.step));
  const noun = useOpened(({ run }) => (run?.kind === "import" ? "Stages" : "Passes"));
  const hidesUnchanged = usePreferences((preferences) => preferences.hidesUnchanged);
  const gaps = useMemo(() => gapsOf(warnings), [warnings]);
  const shared = useMemo(
    () => sharedWords(passes.map(({ name }) => shortPassName(name))),
    [passes],
  );
  const listed = useMemo(
    () =>
      hidesUnchanged
        ? passes.filter((pass, index) => pass.steps || !index || gaps.has(pass.name))
        : passes,
    [passes, hidesUnchanged, gaps],
  );
  return (
    <>
      <div className="list-head pass-row">
        <h2>
          {noun}
          <IconButton
            icon="filter"
            label="Hide those that change nothing"
            aria-pressed={hidesUnchanged}
            onClick={() => usePreferences.setState({ hidesUnchanged: !hidesUnchanged })}
          />
        </h2>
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
        count={listed.length}
        rowHeight={22}
        current={current ? listed.indexOf(current) : 0}
      >
        {(index) => (
          <PassRow
            pass={listed[index]}
            shared={shared}
            previous={listed[index - 1]}
            gap={gaps.get(listed[index].name)}
            isCurrent={listed[index] === current}
            hasFailed={listed[index].steps > 0 && error?.step === lastStep(listed[index])}
          />
        )}
      </VirtualList>
    </>
  );
}

/** At its first step, or at its last when whole passes are being compared. */
function open(pass: Pass, gap: Gap | undefined): void {
  const { view, summary } = useViewer.getState();
  jumpToStep(pass.steps === 0 || view.from === "pass" ? lastStep(pass) : pass.first_step);
  if (pass.steps > 0) return;
  const name = shortPassName(pass.name);
  const isStart = pass === summary.passes[0] && !useOpened.getState().run?.settings.passes.length;
  if (gap) remark(gap.message);
  else if (pass === summary.passes.at(-1) && isUnderWay(summary.status))
    remark(`${name} has changed nothing so far.`);
  else if (!isStart) remark(`${name} changed nothing. This is the graph as it found it.`);
}

interface RowProps {
  pass: Pass;
  shared: SharedWords;
  previous: Pass | undefined;
  gap: Gap | undefined;
  isCurrent: boolean;
  hasFailed: boolean;
}

const PassRow = memo(({ pass, shared, previous, gap, isCurrent, hasFailed }: RowProps) => {
  const effect = pass.steps ? counted(pass.steps, "step") : "no change";
  const count = (key: "transdata" | "casts") => (
    <span className={pass[key] === (previous?.[key] ?? 0) ? "faint" : ""}>{number(pass[key])}</span>
  );
  return (
    <button
      type="button"
      className={`row pass-row ${hasFailed ? "failed" : ""}`}
      data-unchanged={(pass.steps === 0 && !gap) || undefined}
      aria-current={isCurrent}
      title={gap?.message ?? `${pass.name}: ${effect}, leaving ${counted(pass.nodes, "node")}`}
      onClick={() => open(pass, gap)}
    >
      {gap ? (
        <div className="with-gap">
          <span className="tag warn">{gap.note}</span>
          <Clipped text={shortPassName(pass.name)} shared={shared} />
        </div>
      ) : (
        <Clipped text={shortPassName(pass.name)} shared={shared} />
      )}
      {pass.steps > 0 && <span>{number(pass.steps)}</span>}
      {(pass.steps > 0 || (!previous && pass.transdata + pass.casts > 0)) && (
        <>
          {count("transdata")}
          {count("casts")}
        </>
      )}
    </button>
  );
});
