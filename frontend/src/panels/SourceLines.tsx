import type { Node } from "../graph/model";
import { Section, Some } from "../ui/Section";
import { ownFirst } from "./sourceOrder";

/** Where the node comes from in the user's own program, if the file says. */
export function SourceLines({ node }: { node: Node | undefined }) {
  if (!node?.source_lines?.length) return null;
  return (
    <Section title="Source">
      <Some of={ownFirst(node.source_lines)} first={3}>
        {(line) => <p className="value entry">{line}</p>}
      </Some>
    </Section>
  );
}
