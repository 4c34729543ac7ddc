/** The lines of the Conversions list: sorted, and under their culprits if the user asks for that. */

import type { Conversion, Culprit, Explanation } from "./requests";

export interface Order {
  readonly by: "cost" | "name" | "step";
  readonly isReversed: boolean;
}

export type Line = { culprit: Culprit; rows: Conversion[] } | { row: Conversion };

const NAMES = new Intl.Collator("en", { numeric: true });

/** The server gives conversions and culprits most expensive first. */
export function linesOf(
  { conversions, culprits }: Pick<Explanation, "conversions" | "culprits">,
  { by, isReversed }: Order,
  isGrouped: boolean,
): Line[] {
  const rows = [...conversions];
  if (by === "name") rows.sort((a, b) => NAMES.compare(a.node, b.node));
  if (by === "step") rows.sort((a, b) => (a.step ?? 0) - (b.step ?? 0));
  if (isReversed) rows.reverse();
  if (!isGrouped) return rows.map((row) => ({ row }));
  const groups = new Map(
    culprits.map((culprit) => [culprit.node, { culprit, rows: [] as Conversion[] }]),
  );
  for (const row of rows) groups.get(row.culprit)?.rows.push(row);
  let ordered = [...groups.values()];
  if (by === "name") ordered.sort((a, b) => NAMES.compare(a.culprit.node, b.culprit.node));
  if (isReversed) ordered.reverse();
  if (by === "step") {
    ordered = [...new Set(rows.map((row) => row.culprit))].flatMap(
      (name) => groups.get(name) ?? [],
    );
  }
  return ordered.flatMap((group) => [group, ...group.rows.map((row) => ({ row }))]);
}
