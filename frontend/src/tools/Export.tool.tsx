import type { Scene } from "../state/scene";
import { useViewer } from "../state/viewer";
import { attempt } from "../ui/Alerts";
import { download } from "../ui/download";
import { Icon } from "../ui/Icon";
import { Menu } from "../ui/Menu";
import { drawing } from "../viewer/drawing";
import type { Tool } from "../viewer/parts";

interface Format {
  readonly label: string;
  readonly extension: string;
  make(scene: Scene): Blob | Promise<Blob> | undefined;
}

const PICTURES: Format[] = [
  { label: "SVG of the view", extension: "svg", make: () => drawing.current?.exportSvg("view") },
  {
    label: "SVG of the whole graph",
    extension: "svg",
    make: () => drawing.current?.exportSvg("graph"),
  },
  { label: "PNG of the view", extension: "png", make: () => drawing.current?.exportPng("view") },
  {
    label: "PNG of the whole graph",
    extension: "png",
    make: () => drawing.current?.exportPng("graph"),
  },
];

const TEXT: Format = {
  label: "Text form of the graph",
  extension: "pir",
  make: async ({ step }) => new Blob([(await useViewer.getState().trace?.source.text(step)) ?? ""]),
};

async function save(format: Format, scene: Scene): Promise<void> {
  const content = await format.make(scene);
  const name = useViewer.getState().trace?.header?.name || "graph";
  const step = scene.step > 0 ? `-step-${scene.step}` : "";
  if (content) download(content, `${name}${step}.${format.extension}`);
}

function Export({ scene }: { scene: Scene }) {
  const formats = scene.view.mode === "text" ? [TEXT] : [...PICTURES, TEXT];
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
      {formats.map((format) => (
        <button
          key={format.label}
          type="button"
          className="menu-item"
          onClick={() => attempt(() => save(format, scene))}
        >
          {format.label}
        </button>
      ))}
    </Menu>
  );
}

export default { bar: "header", order: 20, Content: Export } satisfies Tool;
