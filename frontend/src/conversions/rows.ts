/** The lines of the Conversions list: sorted, and under their causes if the user asks for that. */

import type { Conversion, Explanation, Group } from "./requests";

export interface Order {
  readonly by: "cost" | "name" | "step";
  readonly isReversed: boolean;
}

export type Head = { index: number; group: Group; rows: Conversion[]; isOpen: boolean };
export type Line = Head | { row: Conversion };

const NAMES = new Intl.Collator("en", { numeric: true });

export function isRepeated(group: Group): boolean {
  return group.culprits.length > 1;
}

/** The server gives conversions and groups most expensive first. Repeats take one line until opened. */
export function linesOf(
  { conversions, groups }: Pick<Explanation, "conversions" | "groups">,
  { by, isReversed }: Order,
  isGrouped: boolean,
  opened: readonly string[] = [],
): Line[] {
  const rows = [...conversions];
  if (by === "name") rows.sort((a, b) => NAMES.compare(a.node, b.node));
  if (by === "step") rows.sort((a, b) => (a.step ?? 0) - (b.step ?? 0));
  if (isReversed) rows.reverse();
  if (!isGrouped) return rows.map((row) => ({ row }));
  const heads = groups.map((group, index): Head => {
    const isOpen = !isRepeated(group) || opened.includes(group.nodes[0]);
    return { index, group, rows: [], isOpen };
  });
  for (const row of rows) heads[row.group].rows.push(row);
  let ordered = [...heads];
  if (by === "name") ordered.sort((a, b) => NAMES.compare(a.group.pattern, b.group.pattern));
  if (isReversed) ordered.reverse();
  if (by === "step") ordered = [...new Set(rows.map((row) => heads[row.group]))];
  return ordered.flatMap((head) => [
    head,
    ...(head.isOpen ? head.rows : []).map((row) => ({ row })),
  ]);
}
