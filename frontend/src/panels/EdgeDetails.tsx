import { TensorLayout } from "../canvas";
import { endsDisagree } from "../graph/conversions";
import { isBlank, isTensor } from "../graph/ports";
import type { EdgeSelection } from "../graph/view";
import { useTheme } from "../state/preferences";
import type { Scene } from "../state/scene";
import { useShortcut } from "../state/shortcuts";
import { goToNode } from "../state/viewer";
import { sameValue } from "../trace/difference";
import { Section } from "../ui/Section";
import { NodeLink } from "./NodeLink";
import { TensorDetails } from "./Tensor";

/** Both ends of an edge, and how the tensor lies in memory at each. */
export function EdgeDetails({ scene, edge }: { scene: Scene; edge: EdgeSelection }) {
  const theme = useTheme();
  const lookup = scene.frame[edge.side];
  const consumer = lookup(edge.id);
  const input = consumer?.inputs?.[edge.input];
  const producer = input?.source ? lookup(input.source[0]) : undefined;
  const output = input?.source?.[1] ?? 0;
  useShortcut(",", "Follow the edge to its producer", () => producer && goToNode(producer.name));
  useShortcut(".", "Follow the edge to its consumer", () => consumer && goToNode(consumer.name));
  if (!consumer || !input) return null;
  const given = producer?.outputs?.[output] ?? {};
  const ends =
    sameValue(given.device, input.port.device) && !isBlank(given) ? [given] : [given, input.port];
  const drawn = ends.filter((port) => isTensor(port) && port.shape);
  return (
    <>
      <div className="title">
        <h2>Edge</h2>
        {edge.side === "before" && <span className="tag">before</span>}
      </div>
      {endsDisagree(given, input.port) && (
        <p className="notice">
          The two ends disagree: it takes a TransData or a Cast to join them.
        </p>
      )}
      <Section title={`From output ${output}`}>
        {producer ? (
          <p>
            <strong>{producer.op}</strong> <NodeLink name={producer.name} />
          </p>
        ) : (
          "unconnected"
        )}
        <TensorDetails port={given} />
      </Section>
      <Section title={`To input ${edge.input}`}>
        <p>
          <strong>{consumer.op}</strong> <NodeLink name={consumer.name} />
        </p>
        <TensorDetails port={input.port} />
      </Section>
      {drawn.map((port) => {
        const title =
          drawn.length === 1
            ? "Layout"
            : `Layout at the ${port === given ? "producer" : "consumer"}`;
        return (
          <Section key={title} title={title}>
            <TensorLayout port={port} theme={theme} />
          </Section>
        );
      })}
    </>
  );
}
