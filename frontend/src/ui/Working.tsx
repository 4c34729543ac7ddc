import { type ReactNode, useEffect, useState } from "react";

interface Props {
  /** What is being done. */
  children: ReactNode;
  done?: number;
  /** 0 if it is not known. */
  total?: number;
  onCancel(): void;
}

/** Work that may take long: what it is, for how long it has been shown, and a way to stop it. */
export function Working({ children, done, total = 0, onCancel }: Props) {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const started = performance.now();
    const tick = () => setSeconds(Math.round((performance.now() - started) / 1000));
    const timer = setInterval(tick, 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <div className="working">
      <p role="status" className="muted clip">
        {children}…
      </p>
      <progress aria-label="Progress" max={total || 1} value={total ? done : undefined} />
      <span className="muted">{seconds} s</span>
      <button type="button" onClick={onCancel}>
        Cancel
      </button>
    </div>
  );
}
