import type { ReactNode } from "react";
import { create } from "zustand";
import { useAddress } from "../state/address";
import { useViewer } from "../state/viewer";
import { Icon, IconButton } from "./Icon";
import { messageOf } from "./text";

export function ErrorNote({ error, children }: { error: unknown; children?: ReactNode }) {
  return (
    <div role="alert" className="error-note">
      <Icon name="warning" />
      <p>{messageOf(error)}</p>
      {children}
    </div>
  );
}

const useMessage = create<{ error?: unknown; remark?: string }>(() => ({}));

function dismiss(): void {
  const { error, remark } = useMessage.getState();
  if (error || remark) useMessage.setState({}, true);
}

// A message leaves when the user moves on: to another page, step, node or tab.
useAddress.subscribe(dismiss);
useViewer.subscribe(({ view, panel, playing }, old) => {
  const hasStepped = playing ? !old.playing : view.step !== old.view.step;
  if (hasStepped || view.node !== old.view.node || panel !== old.panel) dismiss();
});

/** Do something for the user. If it fails, say why until they move on or try something else. */
export async function attempt(action: () => unknown): Promise<void> {
  dismiss();
  try {
    await action();
  } catch (error) {
    useMessage.setState({ error }, true);
  }
}

/** Say why an action had no visible effect. */
export function remark(text: string): void {
  useMessage.setState({ remark: text }, true);
}

export function LastFailure() {
  const { error, remark } = useMessage();
  const close = <IconButton icon="close" label="Dismiss" onClick={dismiss} />;
  if (error) return <ErrorNote error={error}>{close}</ErrorNote>;
  if (!remark) return null;
  return (
    <div role="status" className="notice remark">
      <p>{remark}</p>
      {close}
    </div>
  );
}
