import { useCallback } from "react";
import { goToPlace, useViewer } from "../state/viewer";
import { ErrorNote } from "../ui/Alerts";
import { useLoaded, useSettled } from "../ui/async";
import { Section, Some } from "../ui/Section";

/** The rules that looked at a node, at any time in the run, and left it alone. */
export function Declines({ node }: { node: string }) {
  const trace = useViewer((state) => state.trace);
  const status = useViewer((state) => state.summary.status);
  const asked = useSettled(node);
  const { value, error } = useLoaded(
    useCallback(
      async () => ({ asked, status, all: await trace?.source.declines(asked) }),
      [trace, asked, status],
    ),
  );
  if (error) return <ErrorNote error={error} />;
  if (value?.asked !== node || !value.all?.length) return null;
  return (
    <Section
      title={
        <>
          Rules that declined <span className="verbatim">{node}</span>
        </>
      }
    >
      <Some of={value.all} first={5}>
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
