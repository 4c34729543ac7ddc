/** A range of steps in words. */

import type { Frame, Lookup } from "../graph/view";
import { lastStep } from "../trace/passes";
import type { Summary } from "../trace/records";
import { counted, number, shortPassName } from "../ui/text";

const MOST_OPS = 3;

/** The passes that made the steps between two states. */
export function passesBetween({ passes }: Summary, one: number, other: number): string {
  const [from, to] = [Math.min(one, other), Math.max(one, other)];
  const names = passes
    .filter((pass) => pass.steps > 0 && pass.first_step <= to && lastStep(pass) > from)
    .map((pass) => shortPassName(pass.name));
  if (names.length <= 2) return names.join(" and ");
  return `${counted(names.length, "pass", "passes")}, ${names[0]} to ${names.at(-1)}`;
}

/** `Added 27 TransData and 2 Cast. Removed 19 Relu. Changed 20 Conv2D.` */
export function headlineOf({ added, removed, changed, before, after }: Frame): string {
  const parts = [
    ["Added", added, after],
    ["Removed", removed, before],
    ["Changed", changed, after],
  ] as const;
  const sentences = parts
    .filter(([, ids]) => ids.size > 0)
    .map(([verb, ids, lookup]) => `${verb} ${commonestOps(ids, lookup)}.`);
  return sentences.join(" ") || "The graph is the same at both steps.";
}

function commonestOps(ids: ReadonlySet<number>, lookup: Lookup): string {
  const counts = new Map<string, number>();
  for (const id of ids) {
    const op = lookup(id)?.op ?? "";
    counts.set(op, (counts.get(op) ?? 0) + 1);
  }
  const sorted = [...counts].sort(([, a], [, b]) => b - a);
  const named = sorted.slice(0, sorted.length > MOST_OPS + 1 ? MOST_OPS : undefined);
  const others = named.reduce((left, [, count]) => left - count, ids.size);
  const items = named.map(([op, count]) => `${number(count)} ${op}`);
  if (others > 0) items.push(counted(others, "other node"));
  return new Intl.ListFormat("en-GB").format(items);
}
