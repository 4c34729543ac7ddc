import type { Scene } from "../state/scene";
import { useViewer } from "../state/viewer";
import { attempt } from "../ui/Alerts";
import { Icon } from "../ui/Icon";
import { Menu } from "../ui/Menu";
import { type ExportFormat, inOrder, type Tool } from "../viewer/parts";

const FORMATS = inOrder(
  import.meta.glob<ExportFormat[]>("../**/*.export.ts", { eager: true, import: "default" }),
);

function Export({ scene }: { scene: Scene }) {
  const name = useViewer((state) => state.trace?.header?.name) || "graph";
  const stem = scene.step > 0 ? `${name}-step-${scene.step}` : name;
  return (
    <Menu
      title="Export"
      label={
        <>
          <Icon name="download" />
          <span className="optional">Export</span>
        </>
      }
    >
      {FORMATS.filter((format) => format.isOffered?.(scene) ?? true).map((format) => (
        <button
          key={format.label}
          type="button"
          className="menu-item"
          onClick={() => attempt(() => format.save(scene, stem))}
        >
          {format.label}
        </button>
      ))}
    </Menu>
  );
}

export default { bar: "header", order: 20, Content: Export } satisfies Tool;
