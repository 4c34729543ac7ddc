import { goToPlace } from "../state/viewer";
import { attempt, ErrorNote } from "../ui/Alerts";
import { Menu } from "../ui/Menu";
import { Segments } from "../ui/Segments";
import { counted, number } from "../ui/text";
import { useSettled } from "../ui/useSettled";
import { Working } from "../ui/Working";
import type { Panel } from "../viewer/parts";
import { useOpened } from "../work/opened";
import { Details, TryButton } from "./Details";
import { List } from "./List";
import { Meaning } from "./Meaning";
import { OptimumNote } from "./OptimumNote";
import { ProfileNote, ProfilePicker } from "./ProfileParts";
import type { Explanation, Subject } from "./requests";
import { saveConversions } from "./saving";
import { cancelExplanation, hasServer, useConversions, useExplanation } from "./state";
import { WillItRun } from "./WillItRun";
import { totalOf } from "./wording";
import "./conversions.css";

const SLOW_MS = 1000;

function ConversionsPanel() {
  const { run } = useOpened();
  const { scope, chosen } = useConversions();
  const { data: answer, error, isFetching, isPlaceholderData, refetch } = useExplanation();
  const isCancelled = !isFetching && !error && (answer === undefined || isPlaceholderData);
  const explained = isCancelled ? undefined : answer;
  // While the last answer is still shown, a quick request should not make the panel jump.
  const wasFetching = useSettled(isFetching, SLOW_MS);
  const isWorking = isFetching && (!explained || wasFetching);
  const rows = explained?.explanation.conversions ?? [];
  const row = rows.find(({ node }) => node === chosen) ?? rows[0];
  return (
    <div className="conversions">
      <div className="conversions-top">
        {run && run.steps > 0 && (
          <Segments
            label="Conversions of"
            choices={{ result: "The last step", step: "The step in view" }}
            value={scope}
            onChange={(scope) => useConversions.setState({ scope })}
          />
        )}
        {error ? <ErrorNote error={error} /> : null}
        {isWorking && (
          <Working onCancel={cancelExplanation}>Finding the culprits and their remedies</Working>
        )}
        {isCancelled && (
          <p className="muted">
            It was cancelled.{" "}
            <button type="button" className="link" onClick={() => refetch()}>
              Try again
            </button>
          </p>
        )}
        {explained === null && !isPlaceholderData && <p className="muted">Waiting for the run…</p>}
        {explained && <Summary {...explained} />}
      </div>
      {explained && row && (
        <>
          <List explanation={explained.explanation} step={explained.subject.step} />
          <Details row={row} explanation={explained.explanation} step={explained.subject.step} />
        </>
      )}
    </div>
  );
}

function Summary({ explanation, subject }: { explanation: Explanation; subject: Subject }) {
  const { run } = useOpened();
  const tried = useConversions((state) => state.optimum);
  const { conversions, dynamic, profile } = explanation;
  const count = conversions.filter((row) => row.runtime).length;
  const optimum = explanation.optimum ?? tried;
  const isPlanned = explanation.unknown !== "not-planned";
  const { setState } = useConversions;
  return (
    <>
      <WillItRun unsupported={explanation.unsupported} step={subject.step} />
      {!isPlanned && (
        <p className="muted">
          Not planned:{" "}
          {run
            ? "no pass has inserted conversions up to this step."
            : "run a pipeline to see what a compiler would insert."}
        </p>
      )}
      {!explanation.compiles ? null : conversions.length === 0 ? (
        isPlanned && <p className="muted">No conversions here.</p>
      ) : (
        <p className="total">
          <strong>{totalOf(explanation)}</strong> in {counted(count, "conversion")}{" "}
          <span
            className="tag"
            title="The bytes read and written at every inference, from the shapes."
          >
            estimated
          </span>
        </p>
      )}
      {explanation.compiles && count > 0 && <Meaning {...explanation} />}
      {dynamic > 0 && (
        <p className="warn">
          Not counted: {number(dynamic)} with a dynamic shape. Give input shapes under What if.
        </p>
      )}
      <div className="conversions-actions">
        <button type="button" onClick={() => setState({ dialog: { node: null } })}>
          What if…
        </button>
        <ProfilePicker subject={subject} />
        <Menu label="Save" title="Save the conversions">
          {(["json", "csv"] as const).map((format) => (
            <button
              key={format}
              type="button"
              className="menu-item"
              onClick={() => attempt(() => saveConversions(subject, format))}
            >
              As {format.toUpperCase()}
            </button>
          ))}
        </Menu>
      </div>
      {profile && <ProfileNote joined={profile} />}
      {optimum && (
        <OptimumNote optimum={optimum} onShow={(node) => goToPlace(subject.step, node)} />
      )}
      {!optimum && count > 0 && explanation.compiles && (
        <TryButton
          className="link"
          label="Could other formats move less?"
          options={{ optimize: true }}
        />
      )}
      {run?.parent && (
        <button
          type="button"
          className="link"
          onClick={() => setState({ dialog: { title: run.name, runId: run.id } })}
        >
          Compare with the run it came from
        </button>
      )}
    </>
  );
}

export default {
  id: "conversions",
  title: "Conversions",
  order: 30,
  isOffered: hasServer,
  Content: ConversionsPanel,
} satisfies Panel;
