import type { ReactNode } from "react";
import { useShortcut } from "../state/shortcuts";
import { changeView, select, useViewer } from "../state/viewer";
import { Header } from "../ui/Header";
import { Column } from "./Column";
import { Inspector } from "./Inspector";
import { PassList } from "./PassList";
import { ReasonBar } from "./ReasonBar";
import { Stage } from "./Stage";
import { StepList } from "./StepList";
import { Tools } from "./Tools";
import { Transport } from "./Transport";

/** Shows the open trace. It knows nothing of the server: `children` start the top bar. */
export function Viewer({ children }: { children: ReactNode }) {
  const hasPasses = useViewer((state) => state.summary.passes.length > 0);
  useShortcut("Escape", "Clear the selection, then the focus", () => {
    if (useViewer.getState().view.node === null) changeView({ focus: null });
    else select(null);
  });
  return (
    <div className="page">
      <Header>
        {children}
        <span className="spacer" />
        <Tools bar="header" />
      </Header>
      <div className="columns">
        {hasPasses && (
          <Column side="left" label="Passes and steps">
            <PassList />
            <StepList />
          </Column>
        )}
        <main className="middle">
          {hasPasses && <ReasonBar />}
          <Stage />
        </main>
        <Column side="right" label="Inspector">
          <Inspector />
        </Column>
      </div>
      {hasPasses && <Transport />}
    </div>
  );
}
