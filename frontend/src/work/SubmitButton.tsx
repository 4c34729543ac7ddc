import type { ReactNode } from "react";

/** Submits once for a double click, even if the server answers between the two clicks. */
export function SubmitButton({ isBusy, children }: { isBusy: boolean; children: ReactNode }) {
  return (
    <button
      type="submit"
      className="primary"
      disabled={isBusy}
      onClick={(event) => event.detail > 1 && event.preventDefault()}
    >
      {children}
    </button>
  );
}
