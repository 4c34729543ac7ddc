/** What the box of a closed block says. */

import { type Block, isOp } from "./blocks";
import type { Family, Node } from "./model";
import { entriesIn, nameOf, opsIn, pathOf, TELLING } from "./repeats";
import { stateOf } from "./tally";
import { plural } from "./text";
import type { Entry } from "./union";
import type { Frame } from "./view";

export interface BlockBox {
  /** One block, or its repeats as well. */
  readonly row: readonly Block[];
  readonly path: string;
  /** `layers.0-11 ×12` */
  readonly title: string;
  /** That of its most telling op. */
  readonly family: Family;
}

const LONGEST_CONTENTS = 28;

export function blockBoxOf(row: readonly Block[]): BlockBox {
  const repeats = row.length > 1 && row[0].isScope ? ` ×${row.length}` : "";
  const [first] = kindsOf(opsIn(row[0]), (entry) => entry.node);
  return { row, path: pathOf(row), title: nameOf(row) + repeats, family: first?.family ?? "other" };
}

/** For each side, the last text and the state that it holds for. */
const described = new WeakMap<Block, Partial<Record<string, [unknown, string]>>>();

/** `3 Conv, 3 Relu + 4 more`, for one of the repeats as it is on one side of the frame. */
export function contentsOf({ row }: BlockBox, frame: Frame, side: "before" | "after"): string {
  const [block] = row;
  if (row.length > 1 && !block.isScope) {
    const size = row.reduce((sum, each) => sum + each.size, 0);
    return plural(size, "op");
  }
  const [state, sides] = [stateOf(block, frame, side), described.get(block) ?? {}];
  if (sides[side]?.[0] !== state) {
    sides[side] = [state, listed(kindsOf(entriesIn(block, isOp), ({ id }) => frame[side](id)))];
    described.set(block, sides);
  }
  return sides[side][1];
}

/** The most telling come first. */
function kindsOf(entries: readonly Entry[], nodeOf: (entry: Entry) => Node | undefined) {
  const kinds = new Map<string, { op: string; family: Family; count: number }>();
  for (const entry of entries) {
    const op = nodeOf(entry)?.op;
    if (op === undefined) continue;
    const kind = kinds.get(op) ?? { op, family: entry.family, count: 0 };
    kind.count++;
    kinds.set(op, kind);
  }
  const rank = (family: Family) =>
    TELLING.includes(family) ? TELLING.indexOf(family) : TELLING.length;
  return [...kinds.values()].sort((a, b) => rank(a.family) - rank(b.family) || b.count - a.count);
}

function listed(kinds: readonly { op: string; count: number }[]): string {
  let [text, rest] = ["", kinds.reduce((sum, { count }) => sum + count, 0)];
  for (const { op, count } of kinds) {
    const longer = `${text && `${text}, `}${count} ${op}`;
    if (text && longer.length > LONGEST_CONTENTS) break;
    [text, rest] = [longer, rest - count];
  }
  return rest ? `${text} + ${rest} more` : text;
}
