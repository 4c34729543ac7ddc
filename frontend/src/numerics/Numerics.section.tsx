import type { Node } from "../graph/model";
import { goToPlace, useViewer } from "../state/viewer";
import { Section } from "../ui/Section";
import { number } from "../ui/text";
import type { NodeSection } from "../viewer/parts";
import { KeepInFp32 } from "./KeepInFp32";
import { measureOf, measureText, toneOf } from "./report";

function NodeError({ node }: { node: Node }) {
  const report = useViewer((state) => state.summary.results.numerics);
  const measure = report && measureOf(report, node.name);
  if (!report || !measure) return null;
  return (
    <Section title="Numeric error">
      <button type="button" className="jump" onClick={() => goToPlace(measure.step, node.name)}>
        <span>
          <span className={`mono ${toneOf(measure, report)}`}>{measureText(measure)}</span> at step{" "}
          {number(measure.step)}
        </span>
      </button>
      {measure.outcome === "precision_changing" && <KeepInFp32 name={node.name} />}
    </Section>
  );
}

export default { order: -10, Content: NodeError } satisfies NodeSection;
