import { type ReactNode, useState } from "react";
import { attempt } from "./Alerts";

interface Props {
  className?: string;
  action(): Promise<unknown>;
  children: ReactNode;
}

/** A button that is disabled while its action runs. A failure is shown as an alert. */
export function ActionButton({ className, action, children }: Props) {
  const [isBusy, setBusy] = useState(false);
  const run = async () => {
    setBusy(true);
    await attempt(action);
    setBusy(false);
  };
  return (
    <button type="button" className={className} disabled={isBusy} onClick={run}>
      {children}
    </button>
  );
}
