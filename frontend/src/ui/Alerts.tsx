import type { ReactNode } from "react";
import { create } from "zustand";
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

const useLastFailure = create<{ error: unknown }>(() => ({ error: null }));

function dismiss(): void {
  useLastFailure.setState({ error: null });
}

/** Do something for the user. If it fails, say why until they dismiss it or try something else. */
export async function attempt(action: () => unknown): Promise<void> {
  dismiss();
  try {
    await action();
  } catch (error) {
    useLastFailure.setState({ error });
  }
}

export function LastFailure() {
  const { error } = useLastFailure();
  if (!error) return null;
  return (
    <ErrorNote error={error}>
      <IconButton icon="close" label="Dismiss" onClick={dismiss} />
    </ErrorNote>
  );
}
