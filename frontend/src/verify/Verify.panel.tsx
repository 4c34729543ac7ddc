import type { ChangeEvent } from "react";
import { ActionButton } from "../ui/ActionButton";
import { ErrorNote } from "../ui/Alerts";
import { number } from "../ui/text";
import { Working } from "../ui/Working";
import type { Panel } from "../viewer/parts";
import { pickedFiles } from "../work/files";
import { useOpened } from "../work/opened";
import { Pairs } from "./Pairs";
import {
  resetVerification,
  saveLearntTarget,
  useVerification,
  type Verification,
  verifyAgainst,
} from "./state";
import "./verify.css";

function choose({ target }: ChangeEvent<HTMLInputElement>): void {
  const uploads = pickedFiles(target.files);
  target.value = "";
  if (uploads.length > 0) void verifyAgainst(uploads);
}

function VerifyPanel() {
  const { verification, error, request } = useVerification();
  return (
    <div className="verify">
      {!verification && (
        <p className="muted">
          Hold the predicted conversions against a real compile of this model: its .om, its dump or
          its profile. The files are not kept.
        </p>
      )}
      <div className="verify-actions">
        <label className="button">
          Files…
          <input type="file" multiple aria-label="Choose a real compile" onChange={choose} />
        </label>
        <label className="button">
          Folder…
          <input
            type="file"
            aria-label="Choose a dump"
            onChange={choose}
            {...{ webkitdirectory: "" }}
          />
        </label>
        {verification && <ActionButton action={saveLearntTarget}>Learn a target</ActionButton>}
      </div>
      {request && <Working onCancel={resetVerification}>Matching with the real compile</Working>}
      {error ? <ErrorNote error={error} /> : null}
      {verification && <Result {...verification} />}
    </div>
  );
}

function Result(verification: Verification) {
  const { against, target, casts, warnings } = verification;
  const missed = [...verification.missed, ...casts.missed];
  const extra = [...verification.extra, ...casts.extra];
  return (
    <>
      <p>
        The prediction for {target}, against <strong>{against}</strong>
      </p>
      {warnings.map(({ message }) => (
        <p key={message} className="warn">
          {message}
        </p>
      ))}
      <table aria-label="Scores">
        <thead>
          <tr>
            <td />
            {["Predicted", "Real", "Matched", "F1"].map((title) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.entries({ TransData: verification, Cast: casts }).map(([op, score]) => (
            <tr key={op}>
              <th scope="row">{op}</th>
              <td>{number(score.predicted)}</td>
              <td>{number(score.real)}</td>
              <td>{number(score.matched)}</td>
              <td>{score.f1.toFixed(2)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {missed.length + extra.length === 0 && <p>No difference.</p>}
      <Pairs kind="Missed" rows={missed} />
      <Pairs kind="Extra" rows={extra} />
      <Pairs kind="Matched" rows={[...verification.matches, ...casts.matches]} />
    </>
  );
}

/** A dump is a real compile itself, and an unfinished run has no result. */
function isOffered(): boolean {
  const { run, graph } = useOpened.getState();
  return run ? run.status === "done" && (run.settings.passes?.length ?? 0) > 0 : graph !== null;
}

export default {
  id: "verify",
  title: "Verify",
  order: 35,
  isOffered,
  Content: VerifyPanel,
} satisfies Panel;
