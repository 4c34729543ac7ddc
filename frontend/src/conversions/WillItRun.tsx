import { goToPlace } from "../state/viewer";
import { Some } from "../ui/Section";
import { counted } from "../ui/text";
import type { Explanation } from "./requests";

type Unsupported = Explanation["unsupported"];

const HEADINGS = {
  "cannot-compile": "This plan cannot compile",
  "ai-cpu": "No AI Core kernel: these run on the AI CPU",
  "no-row": "PassLens has no row for these; the chip may well have a kernel",
} as const;

/** The ops that the target has no kernel for, worst first. */
export function WillItRun({ unsupported, step }: { unsupported: Unsupported; step: number }) {
  return Object.entries(HEADINGS).map(([status, heading]) => {
    const rows = unsupported.filter((row) => row.status === status);
    if (rows.length === 0) return null;
    return (
      <section key={status} className={`notice will-it-run ${status}`} aria-label={heading}>
        <p>
          <strong>{heading}</strong>
        </p>
        <Some of={rows} first={3}>
          {({ op, dtype, count, nodes }) => (
            <p>
              <button type="button" className="link" onClick={() => goToPlace(step, nodes[0])}>
                {dtype ? `${op} in ${dtype}` : op}
              </button>
              , {counted(count, "node")}
            </p>
          )}
        </Some>
        {status === "cannot-compile" && <p>This chip's matrix unit needs them in float16.</p>}
      </section>
    );
  });
}
