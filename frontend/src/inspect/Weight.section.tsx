import { useQuery } from "@tanstack/react-query";
import type { Node } from "../graph/model";
import type { Scene } from "../state/scene";
import { Fields, Section } from "../ui/Section";
import { counted, messageOf } from "../ui/text";
import { useSettled } from "../ui/useSettled";
import type { NodeSection } from "../viewer/parts";
import { useOpened } from "../work/opened";
import { weightQuery } from "./requests";

function Elements({ name, step }: { name: string; step: number }) {
  const { data: facts, error } = useQuery(weightQuery(useOpened(), useSettled(step), name));
  if (error) return <p className="hint">{messageOf(error)}</p>;
  if (facts === undefined) return <p className="hint">Reading…</p>;
  if (facts === null) return <p className="hint">The uploaded files do not hold its values.</p>;
  return (
    <Fields
      rows={{
        range: facts.least === null ? undefined : `${facts.least} to ${facts.most}`,
        "not finite": facts.not_finite ? counted(facts.not_finite, "element") : undefined,
        first: <span className="value">{facts.first.join(", ")}</span>,
      }}
    />
  );
}

/** The range and first values of a weight that is too large to be in the graph itself. */
function WeightSection({ scene, node }: { scene: Scene; node: Node }) {
  const { graph, run } = useOpened();
  if (!(graph ?? run) || !(node.constant?.stored || node.constant?.derive)) return null;
  const step = scene.frame.after(node.id) ? scene.step : scene.baseline.step;
  return (
    <Section title="Values">
      <Elements key={node.id} name={node.name} step={step} />
    </Section>
  );
}

export default { order: -5, Content: WeightSection } satisfies NodeSection;
