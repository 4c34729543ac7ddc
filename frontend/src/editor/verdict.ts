import { useCallback } from "react";
import { api, dataOf, type Schemas } from "../api/client";
import { useLoaded, useSettled } from "../ui/async";

const PAUSE_MS = 500;
/** A longer text is read only when it is run. */
const LONGEST_CHECKED = 2_000_000;

function check(body: string) {
  const headers = { "content-type": "text/plain" };
  return dataOf(api.POST("/api/v1/check", { body, headers, bodySerializer: (text) => text }));
}

/** What the server makes of the text, once the typing has paused. */
export function useVerdict(text: string): Schemas["Verdict"] | undefined {
  const settled = useSettled(text, PAUSE_MS);
  const { value } = useLoaded(
    useCallback(
      async () =>
        settled.length > LONGEST_CHECKED ? null : { settled, verdict: await check(settled) },
      [settled],
    ),
  );
  return value?.settled === text ? value.verdict : undefined;
}
