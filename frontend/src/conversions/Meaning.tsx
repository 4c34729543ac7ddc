import { percent } from "../ui/text";
import type { Explanation } from "./requests";
import { time } from "./wording";

/** What the total of bytes means: its share, and its time if the chip is calibrated. */
export function Meaning({ share, estimated_us, calibration }: Explanation) {
  if (share === null && estimated_us === null) return null;
  return (
    <p className="muted">
      {share !== null && `${percent(share)} of all the bytes that ops move. `}
      {estimated_us !== null && (
        <span title={`Calibrated by ${calibration}`}>Estimated time: {time(estimated_us)}.</span>
      )}
    </p>
  );
}
