import { useMemo } from "react";
import type { Node } from "../graph/model";
import type { Scene } from "../state/scene";
import { openSearch } from "../state/search";
import { useViewer } from "../state/viewer";
import { Fields, Section, Some } from "../ui/Section";
import { number } from "../ui/text";
import { useSettled } from "../ui/useSettled";
import type { Panel } from "../viewer/parts";
import { useOpened } from "../work/opened";
import { GraphRuns } from "../work/RunRows";
import { NodeLink } from "./NodeLink";
import { TensorLine } from "./Tensor";
import { Values } from "./Value";

function census(nodes: Iterable<Node>) {
  const ops = new Map<string, number>();
  const inputs: Node[] = [];
  const inFile = new Set<string>();
  let total = 0;
  for (const node of nodes) {
    if (node.op === "Data" && !node.owner) inputs.push(node);
    // A count is that of a search for the op, which finds synthetic nodes too.
    ops.set(node.op, (ops.get(node.op) ?? 0) + 1);
    if (node.synthetic) continue;
    inFile.add(node.op);
    total++;
  }
  const listed = [...ops].filter(([op]) => inFile.has(op));
  return { total, inputs, ops: listed.sort((a, b) => b[1] - a[1]) };
}

function GraphPanel({ scene }: { scene: Scene }) {
  const header = useViewer((state) => state.trace?.header);
  const graph = useOpened((opened) => (opened.run ? null : opened.graph));
  // Counting takes a walk over the graph, which must not happen on every key press.
  const { span, step } = useSettled(scene, 200);
  const { total, inputs, ops } = useMemo(() => census(span.nodesAt(step)), [span, step]);
  if (span.isExcerpt) return <p className="hint">Loading…</p>;
  return (
    <>
      <div className="title">
        <h2>{header?.name}</h2>
      </div>
      <Fields rows={{ dialect: header?.dialect, nodes: number(total) }} />
      {graph && <GraphRuns graph={graph} />}
      {inputs.length > 0 && (
        <Section title="Inputs">
          <Some of={inputs} first={6}>
            {(node) => (
              <div className="entry">
                <p>
                  <NodeLink name={node.name} />
                </p>
                <TensorLine port={node.outputs?.[0] ?? {}} />
              </div>
            )}
          </Some>
        </Section>
      )}
      {ops.length > 0 && (
        <Section title="Ops">
          <Some of={ops} first={16}>
            {([op, count]) => (
              <button
                type="button"
                className="jump op-count"
                title={`Find the ${op} nodes`}
                onClick={() => openSearch(`op:"${op}"`)}
              >
                <span className="clip">{op}</span>
                <span>
                  <i style={{ width: `${(100 * count) / ops[0][1]}%` }} />
                </span>
                {number(count)}
              </button>
            )}
          </Some>
        </Section>
      )}
      {Object.keys(header?.attrs ?? {}).length > 0 && (
        <Section title="Attributes">
          <Values of={header?.attrs ?? {}} />
        </Section>
      )}
    </>
  );
}

export default { id: "graph", title: "Graph", order: 10, Content: GraphPanel } satisfies Panel;
