import { useViewer } from "../state/viewer";
import { ErrorBoundary } from "../ui/ErrorBoundary";
import { number } from "../ui/text";
import { inOrder, type Panel } from "./parts";

const PANELS = inOrder(
  import.meta.glob<Panel>("../**/*.panel.tsx", { eager: true, import: "default" }),
);

export function Inspector() {
  const state = useViewer();
  if (!state.scene) return null;
  const offered = PANELS.filter((panel) => panel.isOffered?.(state) ?? true);
  const usual = state.scene.step || state.scene.baseline.step ? "step" : "graph";
  const [open] = [state.panel, usual].flatMap((id) => offered.filter((panel) => panel.id === id));
  return (
    <>
      <div className="tabs" role="tablist">
        {offered.map(({ id, title, badge }) => (
          <button
            key={id}
            type="button"
            role="tab"
            aria-selected={id === open.id}
            onClick={() => useViewer.setState({ panel: id })}
          >
            {title}
            {badge?.(state) ? <span className="badge">{number(badge(state))}</span> : null}
          </button>
        ))}
      </div>
      <div key={open.id} className="panel" role="tabpanel" aria-label={open.title}>
        <ErrorBoundary>
          <open.Content scene={state.scene} />
        </ErrorBoundary>
      </div>
    </>
  );
}
