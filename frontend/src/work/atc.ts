/** An atc command in a form. Only the server reads it. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, dataOf, withId } from "../api/client";
import { useSettled } from "../ui/useSettled";
import type { Values } from "./runOptions";

export interface AtcValues {
  readonly atc: string;
  readonly atc_files: Readonly<Record<string, string>>;
  readonly gear?: string;
}

const NEEDS_QUOTES = /[^\w=:,./+-]/;

/** A run's words become one flag a line, quoted as a shell needs them. */
export function atcValuesOf({ atc, atc_files, gear }: Values): AtcValues {
  const quoted = (word: string) =>
    NEEDS_QUOTES.test(word)
      ? word.replace(/=(.*)/s, (_, value) => `='${value.replaceAll("'", "'\\''")}'`)
      : word;
  return {
    atc: Array.isArray(atc) ? atc.map(quoted).join("\n") : (atc ?? ""),
    atc_files: atc_files ?? {},
    gear: gear ?? undefined,
  };
}

/** How the server reads the command. The last answer stays until the next one comes. */
export function useAtcReading(graphId: string, { atc, atc_files, gear }: AtcValues) {
  const body = { atc: useSettled(atc, 250), atc_files, gear };
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["atc", graphId, body],
    queryFn: () => dataOf(api.POST("/api/v1/graphs/{id}/atc", { ...withId(graphId), body })),
    placeholderData: keepPreviousData,
  });
  const isCurrent = body.atc === atc && !isPlaceholderData;
  const isUsable = Boolean(isCurrent && data && !data.error && !data.missing_files?.length);
  return { reading: data, error: error ?? data?.error, isUsable };
}
