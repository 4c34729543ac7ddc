import { useQuery } from "@tanstack/react-query";
import { api, asText, dataOf, type Schemas } from "../api/client";
import { useSettled } from "../ui/useSettled";
import { NOT_KEPT } from "../wire/queries";

const PAUSE_MS = 500;
/** A longer text is read only when it is run. */
const LONGEST_CHECKED = 2_000_000;

/** What the server makes of the text, once the typing has paused. */
export function useVerdict(text: string): Schemas["Verdict"] | undefined {
  const settled = useSettled(text, PAUSE_MS);
  const isChecked = settled.length <= LONGEST_CHECKED;
  const { data } = useQuery({
    // The key is hashed at every render, so a text that is too long stays out of it.
    queryKey: ["check", isChecked && settled],
    queryFn: () => dataOf(api.POST("/api/v1/check", asText(settled))),
    enabled: isChecked,
    ...NOT_KEPT,
  });
  return settled === text ? data : undefined;
}
