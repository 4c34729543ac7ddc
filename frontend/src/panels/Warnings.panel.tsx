import { goToPlace, useViewer } from "../state/viewer";
import type { Notice, Summary } from "../trace/records";
import { groupBy } from "../ui/groupBy";
import { Section, Some } from "../ui/Section";
import { number, shortPassName } from "../ui/text";
import type { Panel } from "../viewer/parts";

function noticesOf({ error, warnings }: Summary): readonly Notice[] {
  return error ? [{ ...error, code: "failure" }, ...warnings] : warnings;
}

function WarningsPanel() {
  const summary = useViewer((state) => state.summary);
  const groups = groupBy(noticesOf(summary), ({ code }) => code);
  return [...groups].map(([code, notices]) => (
    <Section
      key={code}
      title={
        <>
          <span className="verbatim">{code}</span>{" "}
          <span className="badge">{number(notices.length)}</span>
        </>
      }
    >
      <Some of={notices} first={8}>
        {({ step = 0, pass, node, message }) => (
          <button
            type="button"
            className={`jump ${code === "failure" ? "failed" : ""}`}
            onClick={() => goToPlace(step, node)}
          >
            {message}
            {step > 0 && (
              <span className="muted">
                Step {number(step)}, {shortPassName(pass ?? "")}
              </span>
            )}
          </button>
        )}
      </Some>
    </Section>
  ));
}

const count = ({ summary }: { summary: Summary }) =>
  summary.warnings.length + (summary.error ? 1 : 0);

export default {
  id: "warnings",
  title: "Warnings",
  order: 80,
  isOffered: (state) => count(state) > 0,
  badge: count,
  Content: WarningsPanel,
} satisfies Panel;
