import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { traceQuery } from "../state/traceQuery";
import { goToNode, useViewer } from "../state/viewer";
import { type HistoryEntry, isUnderWay } from "../trace/records";
import { ErrorNote } from "../ui/Alerts";
import { Section, Some } from "../ui/Section";
import { number, shortPassName } from "../ui/text";
import { useSettled } from "../ui/useSettled";
import { Candidates, isKernelChoice } from "./Candidates";
import { Declines } from "./Declines";
import "./history.css";

const TONES = { created: "added", changed: "changed", replaced: "removed", removed: "removed" };

/** All that happens to a node in the whole trace, whether or not it exists at this step. */
export function History({ name }: { name: string }) {
  const hasPasses = useViewer((state) => state.summary.passes.length > 0);
  if (!hasPasses) return null;
  return (
    <>
      <Life key={name} name={name} />
      <Declines node={name} />
    </>
  );
}

function Life({ name }: { name: string }) {
  const trace = useViewer((state) => state.trace);
  const step = useViewer((state) => state.view.step);
  // While the run goes on, the history is fetched again after each pass.
  const asOf = useViewer(({ summary }) => isUnderWay(summary.status) && summary.passes.length);
  const asked = useSettled(asOf);
  const { data: history, error } = useQuery({
    ...traceQuery(trace, ["history", name, asked], (source) => source.history(name)),
    placeholderData: keepPreviousData,
  });
  const entries = history?.entries ?? [];
  const choices = entries.filter(({ reason }) => isKernelChoice(reason.facts ?? {}));
  const choice = (choices.findLast((each) => each.step <= step) ?? choices[0])?.reason.facts;
  const latest = entries.findLast((each) => each.step <= step);
  return (
    <>
      <Section title="History">
        {error ? <ErrorNote error={error} /> : !history && <p className="muted">Looking…</p>}
        {history?.in_input && (
          <div className="life" aria-current={!latest}>
            <button type="button" className="jump" onClick={() => goToNode(name, 0)}>
              <span>In the input{entries.length === 0 && ", and never changed"}</span>
            </button>
          </div>
        )}
        <Some of={entries}>
          {(entry) => (
            <Entry entry={entry} isLatest={entry === latest} isAhead={entry.step > step} />
          )}
        </Some>
      </Section>
      {choice && isKernelChoice(choice) && <Candidates {...choice} />}
    </>
  );
}

interface EntryProps {
  entry: HistoryEntry;
  isLatest: boolean;
  isAhead: boolean;
}

function Entry({ entry, isLatest, isAhead }: EntryProps) {
  const { step, kind, node, related, pass, rule, reason } = entry;
  return (
    <div className="life" data-kind={kind} data-ahead={isAhead} aria-current={isLatest}>
      <button type="button" className="jump" title={rule} onClick={() => goToNode(node, step)}>
        <span className="life-head">
          <span className="clip" title={pass}>
            <strong className={TONES[kind]}>{kind}</strong> by {shortPassName(pass)}
          </span>
          <span className="muted">{number(step)}</span>
        </span>
        <span className="muted life-reason">{reason.text}</span>
      </button>
      <Some of={related} first={4}>
        {(other) => (
          <p>
            <span className="muted">{kind === "created" ? "came from" : "replaced by"}</span>{" "}
            <button type="button" className="link" onClick={() => goToNode(other, step)}>
              {other}
            </button>
          </p>
        )}
      </Some>
    </div>
  );
}
