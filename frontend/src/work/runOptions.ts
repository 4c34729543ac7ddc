/** A run's options. The server declares them, reads their text, and says which ones a run had. */

import { queryOptions, skipToken, useQuery } from "@tanstack/react-query";
import { optionsQuery, targetsQuery } from "../api/catalog";
import { api, dataOf, type RunInfo, type Schemas, withId } from "../api/client";
import type { RunOptions } from "../api/work";
import { KEPT } from "../wire/queries";
import type { Option } from "./Choice";

export type OptionInfo = Omit<Schemas["RunOptionInfo"], "choices"> & { choices: readonly Option[] };
export type Form = OptionInfo["forms"][number];

/** Options, which a form also reaches by the names that the server declares. */
export type Values = RunOptions & Readonly<Record<string, unknown>>;

/** All the options, or those that have a control in a form. */
export function useDeclared(form?: Form): OptionInfo[] {
  const declared = useQuery(optionsQuery).data ?? [];
  const chips = useQuery(targetsQuery).data?.map(({ name, description, soc_versions }) => ({
    name,
    description,
    note: soc_versions.join(", "),
  }));
  return declared
    .filter(({ forms }) => !form || forms.includes(form))
    .map((option) => (option.name === "target" && chips ? { ...option, choices: chips } : option));
}

export function runOptionsQuery(id: string | undefined) {
  const load = (id: string): Promise<Values> =>
    dataOf(api.GET("/api/v1/runs/{id}/options", withId(id)));
  return queryOptions({
    queryKey: ["run options", id],
    queryFn: id ? () => load(id) : skipToken,
    ...KEPT,
  });
}

/** The options that a run had. A dump had none. */
export function useRunOptions(run: RunInfo | null) {
  return useQuery(runOptionsQuery(run?.settings.passes.length ? run.id : undefined));
}

/** The entries of an option whose control is a table. */
export function entriesOf(value: unknown): [string, unknown][] {
  return Object.entries(value ?? {});
}

/** Drop the fields that were left empty. */
export function filled<T>(fields: Readonly<Record<string, T>>): Record<string, T> {
  return Object.fromEntries(Object.entries(fields).filter(([, text]) => String(text).trim()));
}
