import { useMemo } from "react";
import { marks } from "../state/overlays";
import { useShortcut } from "../state/shortcuts";
import { useViewer } from "../state/viewer";
import { attempt } from "../ui/Alerts";
import { IconButton } from "../ui/Icon";
import type { Tool } from "../viewer/parts";
import { FIELD_ID } from "./Breakpoints.panel";
import { resume, toggleBreakpoint, useBreakpoints, useHits } from "./breakpoints";

function writeBreakpoint(): void {
  useViewer.setState({ panel: "breakpoints" });
  requestAnimationFrame(() => document.getElementById(FIELD_ID)?.focus());
}

function breakHere(): void {
  const { view, scene } = useViewer.getState();
  const rule = scene?.record && `rule:${scene.record.rule}`;
  const text = view.node === null ? rule : `node:${view.node}`;
  if (text) {
    toggleBreakpoint(text);
    useViewer.setState({ panel: "breakpoints" });
  } else writeBreakpoint();
}

/** Shows the hits on the scrubber and in the step list. */
function useMarkedHits(): void {
  const breakpoints = useBreakpoints();
  const hits = useHits(breakpoints.map(({ text }) => text));
  marks.useShown(
    useMemo(() => {
      const steps = new Map<number, string>();
      for (const [at, { text, isOn }] of breakpoints.entries()) {
        const label = `Breakpoint ${text}`;
        for (const step of (isOn && hits[at]) || []) steps.set(step, label);
      }
      return steps.size > 0 ? { color: "var(--removed)", steps } : null;
    }, [breakpoints, hits]),
  );
}

function Continue() {
  useMarkedHits();
  const forward = () => attempt(() => resume("forward"));
  const back = () => attempt(() => resume("back"));
  useShortcut("b", "Set or clear a breakpoint on the selected node, or else the rule", breakHere);
  useShortcut("B", "Write a breakpoint", writeBreakpoint);
  useShortcut("c", "Continue to the next breakpoint", forward);
  useShortcut("C", "Continue backwards", back);
  return (
    <div className="moves">
      <IconButton icon="reverse" label="Continue backwards" hint="Shift+C" onClick={back} />
      <IconButton icon="resume" label="Continue" hint="c" onClick={forward} />
    </div>
  );
}

export default { bar: "transport", order: 10, Content: Continue } satisfies Tool;
