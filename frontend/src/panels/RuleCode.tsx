import { useCallback, useEffect, useRef } from "react";
import { useViewer } from "../state/viewer";
import type { Step } from "../trace/records";
import { useLoaded } from "../ui/async";
import { Section } from "../ui/Section";

/** The source of the rule that made a step, scrolled to the line that committed it. */
export function RuleCode({ step }: { step: Step }) {
  const trace = useViewer((state) => state.trace);
  const summary = useViewer((state) => state.summary);
  // A run that is still going comes to know more rules.
  const { value: rules } = useLoaded(
    useCallback(async () => (summary.steps > 0 ? trace?.source.rules() : null), [trace, summary]),
  );
  const rule = rules?.[step.rule];
  if (!rule?.text) return null;
  return (
    <Section title="Rule">
      <p className="mono muted">
        {rule.file}:{step.line} {step.rule.split(":").at(-1)}
      </p>
      <Code
        key={`${step.rule}:${step.line}`}
        text={rule.text}
        marked={step.line - rule.first_line}
      />
    </Section>
  );
}

function Code({ text, marked }: { text: string; marked: number }) {
  const mark = useRef<HTMLElement>(null);
  useEffect(() => {
    const block = mark.current?.closest("pre");
    if (block && mark.current) block.scrollTop = mark.current.offsetTop - block.clientHeight / 2;
  }, []);
  const indent = text.search(/\S/);
  const lines = text
    .trimEnd()
    .split("\n")
    .map((line) => `${line.slice(indent)}\n`);
  return (
    <pre className="code">
      <code>
        {lines.slice(0, marked).join("")}
        <mark ref={mark}>{lines[marked]}</mark>
        {lines.slice(marked + 1).join("")}
      </code>
    </pre>
  );
}
