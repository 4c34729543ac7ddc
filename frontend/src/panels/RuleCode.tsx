import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { traceQuery } from "../state/traceQuery";
import { useViewer } from "../state/viewer";
import type { RuleSource, Step } from "../trace/records";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/Icon";
import { Section } from "../ui/Section";

const TOKENS =
  /(f?"""[^"]*"""|f?"(?:[^"\\]|\\.)*"|f?'(?:[^'\\]|\\.)*')|(#.*)|\b(and|assert|break|continue|def|elif|else|except|for|from|if|in|is|not|or|raise|return|try|while|with|yield)\b/;
/** Splitting on TOKENS gives plain text, then one piece for each of its groups, and so on. */
const TOKEN_CLASSES = [undefined, "token-string", "token-comment", "token-keyword"];

/** The source of the rule that made a step, scrolled to the line that committed it. */
export function RuleCode({ step }: { step: Step }) {
  const trace = useViewer((state) => state.trace);
  const steps = useViewer((state) => state.summary.steps);
  const [isLarge, setLarge] = useState(false);
  // A run that is still going comes to know more rules.
  const { data: rules } = useQuery({
    ...traceQuery(trace, ["rules", steps], (source) => source.rules()),
    enabled: steps > 0,
    placeholderData: keepPreviousData,
  });
  const rule = rules?.[step.rule];
  if (!rule?.text) return null;
  const place = `${rule.file}:${step.line}`;
  const code = <Code key={`${step.rule}:${step.line}`} rule={rule} line={step.line} />;
  return (
    <Section title="Rule">
      <p className="rule-place">
        <span className="mono muted">{place}</span>
        <IconButton icon="expand" label="Enlarge the source" onClick={() => setLarge(true)} />
      </p>
      {code}
      {isLarge && (
        <Dialog label="Source of the rule" className="wide" onClose={() => setLarge(false)}>
          <h2>
            {place}
            <IconButton icon="close" label="Close" onClick={() => setLarge(false)} />
          </h2>
          {code}
        </Dialog>
      )}
    </Section>
  );
}

function Code({ rule, line }: { rule: RuleSource; line: number }) {
  const mark = useRef<HTMLElement>(null);
  useEffect(() => {
    const block = mark.current?.closest("pre");
    if (block && mark.current) block.scrollTop = mark.current.offsetTop - block.clientHeight / 2;
  }, []);
  const indent = new RegExp(`^ {0,${rule.text.search(/\S/)}}`);
  const lines = rule.text.trimEnd().split("\n");
  return (
    <pre className="code">
      {lines.map((text, index) => {
        const number = rule.first_line + index;
        const Line = number === line ? "mark" : "code";
        return (
          <Line key={number} data-line={number} ref={number === line ? mark : undefined}>
            {highlighted(text.replace(indent, ""))}
          </Line>
        );
      })}
    </pre>
  );
}

function highlighted(line: string) {
  return line.split(TOKENS).map((piece, index) =>
    piece ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: the position is the identity
      <span key={index} className={TOKEN_CLASSES[index % TOKEN_CLASSES.length]}>
        {piece}
      </span>
    ) : null,
  );
}
