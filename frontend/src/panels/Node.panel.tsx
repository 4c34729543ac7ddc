import { endsDisagree } from "../graph/conversions";
import type { Node, Ref } from "../graph/model";
import { isClosedBlock } from "../graph/openBlocks";
import { scopeOf } from "../graph/scopes";
import { nodeById, type Scene } from "../state/scene";
import { changeView, enterSubgraph, openBlock, select, useViewer } from "../state/viewer";
import { inferenceFailureOf } from "../trace/records";
import { ErrorNote } from "../ui/Alerts";
import { IconButton } from "../ui/Icon";
import { Fields, Section, Some } from "../ui/Section";
import { number } from "../ui/text";
import { inOrder, type NodeSection, type Panel } from "../viewer/parts";
import { Changes } from "./Changes";
import { EdgeDetails } from "./EdgeDetails";
import { History } from "./History";
import { NodeLink } from "./NodeLink";
import { SourceLines } from "./SourceLines";
import { TensorDetails } from "./Tensor";
import { Value, Values } from "./Value";

const SECTIONS = inOrder(
  import.meta.glob<NodeSection>("../**/*.section.tsx", { eager: true, import: "default" }),
);

interface Props {
  scene: Scene;
  node: Node;
}

function NodePanel({ scene }: { scene: Scene }) {
  const { selection, view, step } = scene;
  if (selection?.kind === "edge") return <EdgeDetails scene={scene} edge={selection} />;
  const node = selection && nodeById(scene, selection.id);
  if (node) return <NodeDetails key={node.id} scene={scene} node={node} />;
  if (view.node === null) return <p className="hint">Click a node or an edge to inspect it.</p>;
  return (
    <>
      <p className="hint">
        {view.node} is not in the graph at step {number(step)}.
      </p>
      <History name={view.node} />
    </>
  );
}

function NodeDetails({ scene, node }: Props) {
  const culprit = useViewer((state) => inferenceFailureOf(state.summary));
  const mark = (["added", "removed", "changed"] as const).find((kind) =>
    scene.frame[kind].has(node.id),
  );
  const sections = (isEarly: boolean) =>
    SECTIONS.map(({ order, Content }, index) =>
      // biome-ignore lint/suspicious/noArrayIndexKey: the list never changes
      order < 0 === isEarly ? <Content key={index} scene={scene} node={node} /> : null,
    );
  return (
    <>
      <div className="title">
        <h2>{node.op}</h2>
        {mark && <span className={`tag ${mark}`}>{mark}</span>}
        <span className="spacer" />
        <IconButton
          icon="focus"
          label="Focus on this node"
          hint="f"
          onClick={() => changeView({ focus: node.name })}
        />
        <p className="value">{node.name}</p>
      </div>
      {culprit?.node === node.name && <ErrorNote error={culprit.message} />}
      <Identity scene={scene} node={node} />
      <SourceLines node={node} />
      {sections(true)}
      <Inputs scene={scene} node={node} />
      <Outputs scene={scene} node={node} />
      {mark === "changed" && (
        <Section title="What changed">
          <Changes scene={scene} id={node.id} />
        </Section>
      )}
      {node.constant && (
        <Section title="Constant">
          <Values of={{ kind: "tensor", ...node.constant }} />
        </Section>
      )}
      {Object.keys(node.attrs ?? {}).length > 0 && (
        <Section title="Attributes">
          <Values of={node.attrs ?? {}} />
        </Section>
      )}
      {sections(false)}
    </>
  );
}

function Identity({ scene, node }: Props) {
  const scope = scopeOf(node);
  const isCollapsed =
    isClosedBlock(scene.source, scene.options.blocks, scope) && !scene.view.follow;
  const collapse = () => openBlock(scope, false);
  const earlier = (node.after ?? []).flatMap((id) => nodeById(scene, id)?.name ?? []);
  return (
    <Fields
      rows={{
        domain: node.domain,
        scope: scope && (
          <>
            <Value of={scope} />{" "}
            {!isCollapsed && (
              <button type="button" className="link" onClick={collapse}>
                collapse
              </button>
            )}
          </>
        ),
        "inserted by": node.inserted_by,
        "stands for": node.original_names?.length ? <Value of={node.original_names} /> : null,
        synthetic: node.synthetic && "The file has no node for this.",
        "runs after": earlier.length > 0 && (
          <Some of={earlier} first={4}>
            {(name) => <NodeLink name={name} />}
          </Some>
        ),
        subgraphs: node.subgraphs?.length ? (
          <Some of={node.subgraphs}>
            {(name, index) => (
              <button
                type="button"
                className="link"
                onClick={() => enterSubgraph([node.id, index])}
              >
                Enter {name}
              </button>
            )}
          </Some>
        ) : null,
      }}
    />
  );
}

function sideOf(scene: Scene, node: Node): "before" | "after" {
  return scene.frame.removed.has(node.id) ? "before" : "after";
}

function Inputs({ scene, node }: Props) {
  if (!node.inputs?.length) return null;
  const side = sideOf(scene, node);
  return (
    <Section title="Inputs">
      <Some of={node.inputs}>
        {({ source, port }, input) => {
          const producer = source && scene.frame[side](source[0]);
          const given = source && producer?.outputs?.[source[1]];
          return (
            <div className="entry">
              <p className="port-head">
                <span className="muted">{input}</span>
                <span>
                  {producer ? (
                    <NodeLink name={producer.name} suffix={source[1] ? `:${source[1]}` : ""} />
                  ) : source ? (
                    "loading…"
                  ) : (
                    "unconnected"
                  )}
                </span>
                {given && endsDisagree(given, port) && (
                  <span className="tag warn">ends differ</span>
                )}
                {producer && (
                  <button
                    type="button"
                    className="tag"
                    title="Inspect both ends of this edge"
                    onClick={() => select({ kind: "edge", id: node.id, input, side })}
                  >
                    edge
                  </button>
                )}
              </p>
              <TensorDetails port={port} />
            </div>
          );
        }}
      </Some>
    </Section>
  );
}

function readersOf(scene: Scene, node: Node, output: number): string[] {
  const reads = (source: Ref | null) => source?.[0] === node.id && source[1] === output;
  return [...scene.span.readers(node.id)].flatMap((id) => {
    const reader = scene.frame[sideOf(scene, node)](id);
    return reader?.inputs?.some(({ source }) => reads(source)) ? [reader.name] : [];
  });
}

function Outputs({ scene, node }: Props) {
  if (!node.outputs?.length) return null;
  return (
    <Section title="Outputs">
      <Some of={node.outputs}>
        {(port, output) => (
          <div className="entry">
            <div className="port-head">
              <span className="muted">{output}</span>
              <div>
                <Some of={readersOf(scene, node, output)} first={4}>
                  {(name) => <NodeLink name={name} />}
                </Some>
                {scene.span.isExcerpt && <span className="muted">loading…</span>}
              </div>
            </div>
            <TensorDetails port={port} />
          </div>
        )}
      </Some>
    </Section>
  );
}

export default { id: "node", title: "Node", order: 5, Content: NodePanel } satisfies Panel;
