import type { ChangeEvent } from "react";
import { attempt } from "../ui/Alerts";
import { IconButton } from "../ui/Icon";
import { Some } from "../ui/Section";
import { counted, number } from "../ui/text";
import { queryClient } from "../wire/queries";
import type { Explanation, Subject } from "./requests";
import { explanationQuery, useConversions } from "./state";
import { time } from "./wording";

export function ProfilePicker({ subject }: { subject: Subject }) {
  const choose = ({ target }: ChangeEvent<HTMLInputElement>) =>
    attempt(async () => {
      const file = target.files?.[0];
      if (!file) return;
      // A copy, because a browser refuses to send a file again once it has changed on the disk.
      const content = new Blob([await file.arrayBuffer()]);
      const profile = { name: file.name, content, pickedAt: performance.now() };
      target.value = "";
      await queryClient.fetchQuery(explanationQuery(subject, profile));
      useConversions.setState({ profile });
    });
  return (
    <label className="button file-button" title="Rank by an op_summary or kernel_details file">
      Profile…
      <input type="file" accept=".csv,.tsv,.txt" aria-label="Choose a profile" onChange={choose} />
    </label>
  );
}

export function ProfileNote({ joined }: { joined: NonNullable<Explanation["profile"]> }) {
  const name = useConversions((state) => state.profile?.name);
  const { steps, total_us, conversions_us, times, unmatched } = joined;
  const total = unmatched.length + Object.keys(times).length;
  return (
    <div className="profile-note">
      <p>
        <span>
          {!joined.has_conversions ? (
            <>None of these conversions was found among the {time(total_us)}</>
          ) : (
            <>
              Conversions take <strong>{time(conversions_us)}</strong> of {time(total_us)}
            </>
          )}{" "}
          <span className="tag">measured</span>{" "}
          <span className="muted">
            in {name}, the mean of {counted(steps, "step")}.
          </span>
        </span>
        <IconButton
          icon="close"
          label="Drop the profile"
          onClick={() => useConversions.setState({ profile: null })}
        />
      </p>
      {joined.warnings?.map((warning) => (
        <p key={warning} className="warn">
          {warning}
        </p>
      ))}
      {unmatched.length > 0 && (
        <details>
          <summary className="warn">
            {number(unmatched.length)} of {counted(total, "op")} matched no node
          </summary>
          <Some of={unmatched}>
            {(op) => (
              <>
                {op.name} <span className="muted">{time(op.time_us)}</span>
              </>
            )}
          </Some>
        </details>
      )}
    </div>
  );
}
