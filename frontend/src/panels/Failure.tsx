import type { Node } from "../graph/model";
import { nodeById, type Scene } from "../state/scene";
import { ErrorNote } from "../ui/Alerts";
import { Section, Some } from "../ui/Section";
import { NodeLink } from "./NodeLink";
import { TensorLine } from "./Tensor";

interface Props {
  scene: Scene;
  message: string;
  node: Node | undefined;
}

/** What went wrong at a node, with the tensors that it was given. */
export function Failure({ scene, message, node }: Props) {
  return (
    <>
      <ErrorNote error={message} />
      {node?.inputs?.length ? (
        <Section
          title={
            <>
              Inputs of <span className="verbatim">{node.name}</span>
            </>
          }
        >
          <Some of={node.inputs}>
            {({ source, port }, index) => {
              const producer = source && nodeById(scene, source[0]);
              return (
                <div className="entry">
                  <p>
                    <span className="muted">{index}</span>{" "}
                    {producer ? <NodeLink name={producer.name} /> : "unconnected"}
                  </p>
                  <TensorLine
                    port={(!port.shape && source && producer?.outputs?.[source[1]]) || port}
                  />
                </div>
              );
            }}
          </Some>
        </Section>
      ) : null}
    </>
  );
}
