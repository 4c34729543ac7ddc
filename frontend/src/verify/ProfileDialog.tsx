/** The conversions of a profile that was opened without its model. */

import { useState } from "react";
import { create } from "zustand";
import type { Conversion, Explanation } from "../conversions/requests";
import { changeOf, time } from "../conversions/wording";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/Icon";
import { bytes, counted, number, percent } from "../ui/text";
import "./verify.css";

const FIRST_ROWS = 50;

export const useLoneProfile = create<{ name: string; explanation: Explanation } | null>(() => null);

export function ProfileDialog() {
  const opened = useLoneProfile();
  const profile = opened?.explanation.profile;
  if (!opened || !profile) return null;
  const { conversions, runtime_bytes, share } = opened.explanation;
  const close = () => useLoneProfile.setState(null, true);
  return (
    <Dialog label="Profile" className="wide" onClose={close}>
      <h2>
        {opened.name} <IconButton icon="close" label="Close" onClick={close} />
      </h2>
      <p>
        {profile.has_conversions ? (
          <>
            <strong>{time(profile.conversions_us)}</strong> of {time(profile.total_us)} in{" "}
            {counted(conversions.length, "conversion")}
          </>
        ) : (
          <>No conversion can be told apart among the {time(profile.total_us)}</>
        )}{" "}
        <span className="tag">measured</span> as the mean of {counted(profile.steps, "step")}.
        {share ? ` They move ${bytes(runtime_bytes)}, ${percent(share)} of all bytes.` : ""}
      </p>
      {profile.warnings?.map((warning) => (
        <p key={warning} className="warn">
          {warning}
        </p>
      ))}
      <p className="muted">
        A profile has no edges, so each op beside a conversion is a guess. For culprits and
        remedies, open the model and choose this profile in its Conversions tab.
      </p>
      {conversions.length > 0 && <Rows rows={conversions} />}
    </Dialog>
  );
}

function Rows({ rows }: { rows: readonly Conversion[] }) {
  const [shown, setShown] = useState(FIRST_ROWS);
  return (
    <>
      <table className="profile-table">
        <thead>
          <tr>
            {["Conversion", "Change", "Tensor", "Beside"].map((title) => (
              <th key={title} className="text">
                {title}
              </th>
            ))}
            <th>Moves</th>
            <th>Measured</th>
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).map((row) => (
            <tr key={`${row.node} ${row.change} ${row.tensor}`} title={row.cause}>
              <td className="text name">{row.node}</td>
              <td className={`text ${row.op === "Cast" ? "casts" : "transdata"}`}>
                {row.tensor ? changeOf(row) : row.op}
              </td>
              <td className="text muted">{row.tensor}</td>
              <td className="text name">{row.culprit === row.node ? "" : row.culprit}</td>
              <td>{row.bytes === null ? "" : bytes(row.bytes)}</td>
              <td>{row.time_us === null ? "" : time(row.time_us)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > shown && (
        <button type="button" className="link more" onClick={() => setShown(shown * 5)}>
          {number(rows.length - shown)} more…
        </button>
      )}
    </>
  );
}
