import { useMemo } from "react";
import { heats, marks } from "../state/overlays";
import type { Scene } from "../state/scene";
import { goToPlace, useViewer } from "../state/viewer";
import { Fields, Section, Some } from "../ui/Section";
import { counted, number } from "../ui/text";
import type { Panel } from "../viewer/parts";
import { AgainstParent } from "./AgainstParent";
import { ErrorPlot } from "./ErrorPlot";
import { Fp32Result } from "./Fp32Result";
import { Fp32Search } from "./Fp32Search";
import { KeepInFp32 } from "./KeepInFp32";
import { notFiniteText, outputText, outputTone, worstOutputFirst } from "./outputs";
import {
  errorText,
  measureOf,
  measureText,
  type NumericReport,
  type Outcome,
  toneOf,
  worstFirst,
} from "./report";
import "./numerics.css";

const OUTCOMES: readonly [Outcome, label: string, tone: string][] = [
  ["failed", "failed", "bad"],
  ["identical", "bit-exact", "good"],
  ["within_bound", "within bound", "good"],
  ["precision_changing", "precision-changing", ""],
  ["unchecked", "unchecked", "warn"],
];

/** Colour the graph by error, and mark the alarming steps. An overflow counts as an error of 1. */
function useOverlays(report: NumericReport, nodes: Scene["nodes"]): void {
  const heat = useMemo(() => {
    const values = new Map<number, number>();
    for (const { id, name } of nodes) {
      const measure = measureOf(report, name);
      if (measure) values.set(id, measure.overflow ? 1 : measure.error);
    }
    const hasOverflow = Object.values(report.nodes).some(({ overflow }) => overflow);
    const format = (value: number) => (hasOverflow && value === 1 ? "overflow" : errorText(value));
    return values.size > 0 ? { title: "Error", values, format } : null;
  }, [report, nodes]);
  const ticks = useMemo(() => {
    const alarming = report.errors.filter((point) => toneOf(point, report));
    const steps = new Map(
      alarming.map((each) => [each.step, `${each.node}: ${measureText(each)}`]),
    );
    return { color: "var(--removed)", steps };
  }, [report]);
  heats.useShown(heat);
  marks.useShown(ticks);
}

function LargestErrors({ report }: { report: NumericReport }) {
  const selected = useViewer((state) => state.view.node);
  const ranked = useMemo(
    () => Object.entries(report.nodes).sort(([, a], [, b]) => worstFirst(a, b)),
    [report],
  );
  if (ranked.length === 0) return null;
  return (
    <Section title="Largest errors">
      <Some of={ranked} first={6}>
        {([name, measure]) => (
          <>
            <button
              type="button"
              className="jump error-row"
              aria-current={name === selected}
              title={`${name}, step ${number(measure.step)}`}
              onClick={() => goToPlace(measure.step, name)}
            >
              <span className="clip">{name}</span>
              <span className={`mono ${toneOf(measure, report)}`}>{measureText(measure)}</span>
            </button>
            {name === selected && measure.outcome === "precision_changing" && (
              <KeepInFp32 name={name} />
            )}
          </>
        )}
      </Some>
    </Section>
  );
}

function Outputs({ report }: { report: NumericReport }) {
  const limit = report.max_error;
  return (
    <Section title="Last graph against first">
      {report.outputs.length === 0 && <p className="muted">No output was measured.</p>}
      <Some of={[...report.outputs].sort(worstOutputFirst)} first={4}>
        {(output) => (
          <>
            <div className="error-row" title={output.name}>
              <span className="clip">{output.name}</span>
              <span className={`mono ${outputTone(output, report)}`}>{outputText(output)}</span>
            </div>
            {output.not_finite && <p className="muted">{notFiniteText(output.not_finite)}</p>}
          </>
        )}
      </Some>
      {limit && (
        <p className={limit.is_met ? "muted" : "bad"}>
          The max error of {errorText(limit.bound)} is {limit.is_met ? "met" : "not met"}.
        </p>
      )}
    </Section>
  );
}

function Unchecked({ report }: { report: NumericReport }) {
  if (report.unchecked.length === 0) return null;
  return (
    <Section title="Unchecked">
      <Some of={report.unchecked} first={5}>
        {({ reason, node, step, steps }) => (
          <button type="button" className="jump" onClick={() => goToPlace(step ?? 0, node)}>
            {reason}
            <span className="muted clip">
              {steps > 0 ? `${counted(steps, "step")}, first at ${node}` : node}
            </span>
          </button>
        )}
      </Some>
    </Section>
  );
}

function Origins({ report: { inputs, weights, seed, bounds } }: { report: NumericReport }) {
  const named = (source: string) =>
    inputs.flatMap((input) => (input.source === source ? [input.name] : [])).join(", ");
  const kinds = [
    weights.model > 0 && `${number(weights.model)} from the model`,
    weights.stand_ins > 0 && counted(weights.stand_ins, "seeded stand-in"),
  ];
  return (
    <Section title="Values and bounds">
      <Fields
        rows={{
          "given inputs": named("given"),
          "random inputs": named("random"),
          weights: kinds.filter(Boolean).join(", "),
          seed,
          reassociating: `${errorText(bounds.fp32)} in fp32, ${errorText(bounds.fp16)} in fp16`,
          "warning above": errorText(bounds.warn_above),
        }}
      />
    </Section>
  );
}

function Findings({ report, scene }: { report: NumericReport; scene: Scene }) {
  useOverlays(report, scene.nodes);
  const stride = report.stride > 1 ? ` The worst of every ${number(report.stride)} is shown.` : "";
  return (
    <>
      <Section title="Error by step">
        <div className="outcomes">
          {OUTCOMES.filter(([outcome]) => report.steps[outcome] > 0).map(
            ([outcome, label, tone]) => (
              <span key={outcome} className={`tag ${tone}`}>
                {number(report.steps[outcome])} {label}
              </span>
            ),
          )}
        </div>
        <ErrorPlot report={report} />
        <p className="muted">As a share of the tensor's largest magnitude.{stride}</p>
      </Section>
      <LargestErrors report={report} />
      <Unchecked report={report} />
      <Origins report={report} />
    </>
  );
}

const USUAL_BOUND = 0.01;

function NumericsPanel({ scene }: { scene: Scene }) {
  const report = useViewer((state) => state.summary.results.numerics);
  const found = useViewer((state) => state.summary.results.fp32);
  return (
    <>
      {found && <Fp32Result found={found} />}
      {report && !found && <AgainstParent report={report} />}
      {report && <Outputs report={report} />}
      <Fp32Search bound={found?.bound ?? report?.max_error?.bound ?? USUAL_BOUND} />
      {report && <Findings report={report} scene={scene} />}
    </>
  );
}

export default {
  id: "numerics",
  title: "Numerics",
  order: 40,
  isOffered: ({ summary }) => Boolean(summary.results.numerics ?? summary.results.fp32),
  Content: NumericsPanel,
} satisfies Panel;
