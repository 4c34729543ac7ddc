import { isConversion } from "../graph/conversions";
import type { Node } from "../graph/model";
import type { Scene } from "../state/scene";
import { Section } from "../ui/Section";
import type { NodeSection } from "../viewer/parts";
import { Verdict } from "./Details";
import { hasServer, useConversions, useExplanation } from "./state";
import "./conversions.css";

function Why({ node }: { node: Node }) {
  const { data: explained } = useExplanation();
  const row = explained?.explanation.conversions.find((each) => each.node === node.name);
  if (!explained || !row) return null;
  return (
    <Section title="Why it is here">
      <Verdict row={row} step={explained.subject.step} />
    </Section>
  );
}

function ConversionSection({ scene, node }: { scene: Scene; node: Node }) {
  if (!hasServer()) return null;
  if (isConversion(node, scene.source.ops)) return <Why node={node} />;
  return (
    <button
      type="button"
      className="link"
      title="Pin its format or dtype, or pretend that its kernel supports a format"
      onClick={() => useConversions.setState({ dialog: { node: node.name } })}
    >
      What if its kernel were another?
    </button>
  );
}

export default { order: -10, Content: ConversionSection } satisfies NodeSection;
