import { useQuery } from "@tanstack/react-query";
import { traceQuery } from "../state/traceQuery";
import { goToPlace, useViewer } from "../state/viewer";
import { ErrorNote } from "../ui/Alerts";
import { Section, Some } from "../ui/Section";
import { useSettled } from "../ui/useSettled";

/** The rules that looked at a node, at any time in the run, and left it alone. */
export function Declines({ node }: { node: string }) {
  const trace = useViewer((state) => state.trace);
  const status = useViewer((state) => state.summary.status);
  const asked = useSettled(node);
  const { data: declines, error } = useQuery(
    traceQuery(trace, ["declines", asked, status], (source) => source.declines(asked)),
  );
  if (error) return <ErrorNote error={error} />;
  if (asked !== node || !declines?.length) return null;
  return (
    <Section
      title={
        <>
          Rules that declined <span className="verbatim">{node}</span>
        </>
      }
    >
      <Some of={declines} first={5}>
        {({ step, pass, reason }) => (
          <div className="entry">
            <button type="button" className="link" onClick={() => goToPlace(step, node)}>
              {pass}, after step {step}
            </button>
            <p>{reason.text}</p>
          </div>
        )}
      </Some>
    </Section>
  );
}
