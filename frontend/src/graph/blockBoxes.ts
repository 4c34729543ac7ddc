/** What the box of a closed block says. */

import type { Block } from "./blocks";
import type { Family } from "./model";
import { nameOf, opsIn, pathOf, TELLING } from "./repeats";
import { plural } from "./text";

export interface BlockBox {
  /** One block, or its repeats as well. */
  readonly row: readonly Block[];
  readonly path: string;
  /** `layers.0-11 ×12` */
  readonly title: string;
  /** `3 Conv, 3 Relu + 4 more`, for one of the repeats. */
  readonly contents: string;
  /** That of its most telling op. */
  readonly family: Family;
}

const LONGEST_CONTENTS = 28;

export function blockBoxOf(row: readonly Block[]): BlockBox {
  const ops = opsIn(row[0]);
  const kinds = new Map<string, { op: string; family: Family; count: number }>();
  for (const { node, family } of ops) {
    const kind = kinds.get(node.op) ?? { op: node.op, family, count: 0 };
    kinds.set(node.op, { ...kind, count: kind.count + 1 });
  }
  const rank = (family: Family) =>
    TELLING.includes(family) ? TELLING.indexOf(family) : TELLING.length;
  const sorted = [...kinds.values()].sort(
    (a, b) => rank(a.family) - rank(b.family) || b.count - a.count,
  );
  let [contents, rest] = ["", ops.length];
  for (const { op, count } of sorted) {
    const longer = `${contents && `${contents}, `}${count} ${op}`;
    if (contents && longer.length > LONGEST_CONTENTS) break;
    [contents, rest] = [longer, rest - count];
  }
  const repeats = row.length > 1 && row[0].isScope ? ` ×${row.length}` : "";
  const size = row.reduce((sum, block) => sum + block.size, 0);
  return {
    row,
    path: pathOf(row),
    title: nameOf(row) + repeats,
    contents:
      row.length > 1 && !repeats ? plural(size, "op") : contents + (rest ? ` + ${rest} more` : ""),
    family: sorted[0]?.family ?? "other",
  };
}
