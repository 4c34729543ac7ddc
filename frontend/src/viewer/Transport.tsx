import { useEffect } from "react";
import { usePreferences } from "../state/preferences";
import { useShortcut } from "../state/shortcuts";
import { goToStep, jumpToStep, useViewer } from "../state/viewer";
import { passEndAfter, passEndBefore } from "../trace/passes";
import { isUnderWay, type Summary } from "../trace/records";
import { IconButton, type IconName } from "../ui/Icon";
import { number } from "../ui/text";
import { Scrubber } from "./Scrubber";
import { StepInput } from "./StepInput";
import { Tools } from "./Tools";

const SPEEDS = [1, 2, 4, 10, 30];

export function Transport() {
  return (
    <footer className="bar transport">
      <div className="moves">
        <Move icon="first" label="First step" shortcut="Home" isJump to={() => 0} />
        <Move icon="previousPass" label="Pass back" shortcut="Shift+ArrowLeft" to={passEndBefore} />
        <Move icon="previous" label="Step back" shortcut="ArrowLeft" to={(_, step) => step - 1} />
        <Play />
        <Move icon="next" label="Step forward" shortcut="ArrowRight" to={(_, step) => step + 1} />
        <Move icon="nextPass" label="Pass forward" shortcut="Shift+ArrowRight" to={passEndAfter} />
        <Move icon="last" label="Last step" shortcut="End" isJump to={({ steps }) => steps} />
      </div>
      <Speed />
      <StepField />
      <Tools bar="transport" />
      <Scrubber />
    </footer>
  );
}

interface MoveProps {
  icon: IconName;
  label: string;
  shortcut: string;
  isJump?: boolean;
  to(summary: Summary, step: number): number;
}

function Move({ icon, label, shortcut, isJump, to }: MoveProps) {
  const move = () => {
    const { summary, view } = useViewer.getState();
    useViewer.setState({ playing: false });
    (isJump ? jumpToStep : goToStep)(to(summary, view.step));
  };
  useShortcut(shortcut, label, move);
  return (
    <IconButton icon={icon} label={label} hint={shortcut.replace("Arrow", "")} onClick={move} />
  );
}

function advance(): void {
  const { summary, view } = useViewer.getState();
  if (view.step >= summary.steps && !isUnderWay(summary.status)) {
    useViewer.setState({ playing: false });
  } else if (document.body.dataset.drawn === String(view.step)) goToStep(view.step + 1);
}

function Play() {
  const playing = useViewer((state) => state.playing);
  const stepsPerSecond = usePreferences((preferences) => preferences.stepsPerSecond);
  useEffect(() => {
    if (!playing) return;
    const timer = setInterval(advance, 1000 / stepsPerSecond);
    return () => clearInterval(timer);
  }, [playing, stepsPerSecond]);
  const toggle = () => {
    const { summary, view } = useViewer.getState();
    if (!playing && view.step === summary.steps && !isUnderWay(summary.status)) goToStep(0);
    useViewer.setState({ playing: !playing });
  };
  useShortcut(" ", "Play or pause", toggle);
  return (
    <IconButton
      icon={playing ? "pause" : "play"}
      label={playing ? "Pause" : "Play"}
      hint="Space"
      onClick={toggle}
    />
  );
}

function Speed() {
  const stepsPerSecond = usePreferences((preferences) => preferences.stepsPerSecond);
  return (
    <select
      aria-label="Steps a second"
      title="Steps a second while playing"
      value={stepsPerSecond}
      onChange={({ target }) => {
        usePreferences.setState({ stepsPerSecond: Number(target.value) });
        target.blur();
      }}
    >
      {SPEEDS.map((speed) => (
        <option key={speed} value={speed}>
          {speed}/s
        </option>
      ))}
    </select>
  );
}

function StepField() {
  const step = useViewer((state) => state.view.step);
  const steps = useViewer((state) => state.summary.steps);
  return (
    <span className="step-field">
      <StepInput label="Go to step" step={step} onChoose={jumpToStep} />
      of {number(steps)}
    </span>
  );
}
