import type { Node } from "../graph/model";
import { nodeById, nodeNamed, type Scene } from "../state/scene";
import { useViewer } from "../state/viewer";
import type { Step } from "../trace/records";
import { Fields, Section, Some } from "../ui/Section";
import { counted, number } from "../ui/text";
import type { Panel } from "../viewer/parts";
import { Candidates, isKernelChoice } from "./Candidates";
import { Changes } from "./Changes";
import { Declines } from "./Declines";
import { Failure } from "./Failure";
import { NodeLink } from "./NodeLink";
import { RuleCode } from "./RuleCode";
import { SourceLines } from "./SourceLines";
import { TensorLine } from "./Tensor";
import { Value } from "./Value";

function StepPanel({ scene }: { scene: Scene }) {
  const { record } = scene;
  const warnings = useViewer((state) => state.summary.warnings);
  if (!record) {
    return (
      <>
        <p className="hint">Step 0 is the graph as it was read.</p>
        <Edits scene={scene} />
      </>
    );
  }
  const { traceback, evidence } = record.reason.facts ?? {};
  const subject = nodeNamed(scene, record.node);
  return (
    <>
      {record.failed && <Failure scene={scene} message={record.reason.text} node={subject} />}
      {typeof traceback === "string" && (
        <Section title="Traceback">
          <pre className="code traceback">{traceback}</pre>
        </Section>
      )}
      {warnings
        .filter((warning) => warning.step === record.index)
        .slice(0, 3)
        .map(({ message }) => (
          <p key={message} className="notice">
            {message}
          </p>
        ))}
      <Facts scene={scene} step={record} />
      <Edits key={record.index} scene={scene} />
      <SourceLines node={subject} />
      {evidence !== "inferred" && <RuleCode step={record} />}
      {record.node !== null && <Declines node={record.node} />}
    </>
  );
}

function Facts({ scene, step }: { scene: Scene; step: Step }) {
  const facts = step.reason.facts ?? {};
  const tabled = isKernelChoice(facts) ? ["candidates", "counters", "decided_by", "filters"] : [];
  const rows = Object.entries(facts)
    .filter(([key]) => key !== "traceback" && !tabled.includes(key))
    .map(([key, value]) => [
      // A rule may give a fact the name of one of the rows above.
      ["code", "at"].includes(key) ? `${key} ` : key.replaceAll("_", " "),
      typeof value === "string" && nodeNamed(scene, value) ? (
        <NodeLink key={key} name={value} />
      ) : (
        <Value key={key} of={value} />
      ),
    ]);
  return (
    <>
      <Section title="Reason">
        <Fields
          rows={{
            code: <Value of={step.reason.code} />,
            at: step.node && <NodeLink name={step.node} />,
            ...Object.fromEntries(rows),
          }}
        />
      </Section>
      {isKernelChoice(facts) && <Candidates {...facts} />}
    </>
  );
}

function Edits({ scene }: { scene: Scene }) {
  const { frame, baseline, step } = scene;
  const ids = [...frame.added, ...frame.removed, ...frame.changed];
  const since = baseline.step === step - 1 ? "" : ` since step ${number(baseline.step)}`;
  if (ids.length === 0) return null;
  return (
    <Section title={`${counted(ids.length, "node")} edited${since}`}>
      <Some of={ids} first={6}>
        {(id) => <Edited scene={scene} node={nodeById(scene, id) as Node} />}
      </Some>
    </Section>
  );
}

function Edited({ scene, node }: { scene: Scene; node: Node }) {
  const { added, removed } = scene.frame;
  const [kind, sign] = added.has(node.id)
    ? ["added", "+"]
    : removed.has(node.id)
      ? ["removed", "−"]
      : ["changed", "~"];
  const [input, output] = [node.inputs?.length === 1 && node.inputs[0].port, node.outputs?.[0]];
  return (
    <div className="entry edited">
      <p>
        <strong className={kind}>
          {sign} {node.op}
        </strong>{" "}
        <NodeLink name={node.name} />
      </p>
      {kind === "changed" ? (
        <Changes scene={scene} id={node.id} />
      ) : (
        <Fields
          rows={{
            in: input && <TensorLine port={input} />,
            out: output && <TensorLine port={output} />,
          }}
        />
      )}
    </div>
  );
}

export default {
  id: "step",
  title: "Step",
  order: 0,
  isOffered: ({ summary }) => summary.steps > 0,
  Content: StepPanel,
} satisfies Panel;
