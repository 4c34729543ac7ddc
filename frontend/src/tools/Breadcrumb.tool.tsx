import type { Ref } from "../graph/model";
import { nodeById, type Scene } from "../state/scene";
import { useShortcut } from "../state/shortcuts";
import { changeView, enterSubgraph, useViewer } from "../state/viewer";
import { Icon } from "../ui/Icon";
import type { Tool } from "../viewer/parts";

function Breadcrumb({ scene }: { scene: Scene }) {
  const name = useViewer((state) => state.trace?.header?.name);
  const crumbs: { owner: Ref | null; text: string }[] = [];
  for (let owner = scene.source.owner; owner; ) {
    const holder = nodeById(scene, owner[0]);
    crumbs.unshift({ owner, text: `${holder?.name}: ${holder?.subgraphs?.[owner[1]]}` });
    owner = holder?.owner ?? null;
  }
  crumbs.unshift({ owner: null, text: name || "graph" });
  useShortcut("u", "Leave the subgraph", () => enterSubgraph(crumbs.at(-2)?.owner ?? null));
  const { focus } = scene.view;
  return (
    <nav className="breadcrumb" aria-label="Subgraph path">
      {crumbs.map(({ owner, text }, index) => (
        <button
          key={String(owner)}
          type="button"
          className="link clip"
          title={text}
          aria-current={index === crumbs.length - 1}
          onClick={() => enterSubgraph(owner)}
        >
          {text}
        </button>
      ))}
      {focus !== null && (
        <button
          type="button"
          className="tag accent"
          title="Show the whole graph again"
          onClick={() => changeView({ focus: null })}
        >
          <span className="clip">Near {focus || "the change"}</span>
          <Icon name="close" />
        </button>
      )}
    </nav>
  );
}

export default { bar: "stage", order: 0, Content: Breadcrumb } satisfies Tool;
