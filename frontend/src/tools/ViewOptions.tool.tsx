import type { Scene } from "../state/scene";
import { useShortcut } from "../state/shortcuts";
import { ALL_CLOSED, ALL_OPEN } from "../state/view";
import { changeView } from "../state/viewer";
import { Icon } from "../ui/Icon";
import { Menu } from "../ui/Menu";
import { Segments } from "../ui/Segments";
import { drawing } from "../viewer/drawing";
import type { Tool } from "../viewer/parts";

const WEIGHTS = { folded: "Folded", unfolded: "Unfolded", hidden: "Hidden" };
const RADII = { 1: "1", 2: "2", 3: "3", 5: "5", 8: "8" } as Record<string, string>;

function ViewOptions({ scene: { view, step } }: { scene: Scene }) {
  const focus = view.focus === null ? "off" : view.focus ? "node" : "change";
  const focuses: Record<string, string> = {
    off: "Off",
    ...((step > 0 || focus === "change") && { change: "The change" }),
    ...((view.node !== null || focus === "node") && { node: "The selection" }),
  };
  const setFocus = (choice: string) =>
    changeView({ focus: choice === "off" ? null : choice === "node" ? view.node : "" });
  useShortcut("f", "Focus on the selection, or else on the change", () =>
    changeView({ focus: view.focus === null ? (view.node ?? "") : null }),
  );
  const collapseAll = () => changeView({ scopes: [ALL_CLOSED], follow: false, focus: null });
  useShortcut("o", "Show the whole model as its top-level blocks", collapseAll);
  useShortcut("0", "Zoom to fit", () => drawing.current?.fit());
  useShortcut("+", "Zoom in", () => drawing.current?.zoomBy(1.25));
  useShortcut("-", "Zoom out", () => drawing.current?.zoomBy(0.8));
  return (
    <Menu
      title="What the drawing shows"
      label={
        <>
          <Icon name="sliders" /> View
        </>
      }
    >
      <div className="options">
        <span>Weights</span>
        <Segments
          label="Weights"
          choices={WEIGHTS}
          value={view.weights}
          onChange={(weights) => changeView({ weights })}
        />
        <span>Show</span>
        <div>
          <label>
            <input
              type="checkbox"
              checked={view.controlEdges}
              onChange={({ target }) => changeView({ controlEdges: target.checked })}
            />
            Control edges
          </label>
          <label>
            <input
              type="checkbox"
              checked={view.plumbing}
              onChange={({ target }) => changeView({ plumbing: target.checked })}
            />
            Tuple plumbing
          </label>
        </div>
        <span>Blocks</span>
        <div>
          <button type="button" title="Show the top-level blocks (o)" onClick={collapseAll}>
            Collapse all
          </button>
          <button
            type="button"
            disabled={view.scopes.length === 1 && view.scopes[0] === ALL_OPEN}
            onClick={() => changeView({ scopes: [ALL_OPEN], follow: true })}
          >
            Expand all
          </button>
        </div>
        <span>Focus</span>
        <Segments label="Focus" choices={focuses} value={focus} onChange={setFocus} />
        <span>Edges away</span>
        <Segments
          label="Edges away"
          choices={RADII}
          value={String(view.radius)}
          onChange={(radius) => changeView({ radius: Number(radius) })}
        />
      </div>
    </Menu>
  );
}

export default { bar: "stage", order: 20, Content: ViewOptions } satisfies Tool;
