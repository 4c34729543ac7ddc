/** Which weights are drawn as rows of their consumers, rather than as boxes. */

import { endsDisagree } from "./conversions";
import { definitionOf, type OpTable, sameRef } from "./model";
import { CONTROL, type Entry, isTouched, type Wire } from "./union";
import type { ViewOptions } from "./view";

const RESHAPES = new Set(["Reshape", "Squeeze", "Unsqueeze", "Flatten", "Identity"]);
/** How many ops a row spells out, as in `Unsqueeze(ConstantOfShape([64]))`. */
const LONGEST_RECIPE = 2;

/** Each weight comes after those that it is made from. */
export function foldedWeights(
  entries: readonly Entry[],
  options: ViewOptions,
  ops: OpTable,
): Set<Entry> {
  if (options.weights !== "folded") return new Set();
  let latest = entries.filter(
    (entry) => entry.versions.every((node) => node.constant) && fitsInRows(entry, options),
  );
  const folded = new Set(latest);
  let shown: Set<Entry> | undefined;
  const isShown = (entry: Entry) => {
    shown ??= new Set(entries);
    return shown.has(entry);
  };
  for (let depth = 0; depth < LONGEST_RECIPE; depth++) {
    const makers = new Set<Entry>();
    for (const { outs } of latest) {
      for (const { to } of outs) if (makesWeight(to, ops)) makers.add(to);
    }
    latest = [...makers].filter(
      (entry) =>
        isShown(entry) &&
        isShown(entry.outs[0].to) &&
        entry.ins.every((wire) => folded.has(wire.from) && isUneventful(wire)) &&
        fitsInRows(entry, options),
    );
    for (const entry of latest) folded.add(entry);
  }
  return folded;
}

/** Whether rows in its consumers can say all that there is to say of a weight's edges. */
function fitsInRows(entry: Entry, { controlEdges }: ViewOptions): boolean {
  const needsBox = ({ input, to }: Wire) =>
    input === CONTROL
      ? controlEdges
      : to.family === "conversion" || !sameRef(to.node.owner, entry.node.owner);
  const isFed = ({ input }: Wire) => (input === CONTROL ? controlEdges : entry.node.constant);
  const isRead = entry.outs.some((wire) => wire.input !== CONTROL);
  return isRead && !entry.ins.some(isFed) && !entry.outs.some(needsBox);
}

/** An op that only fills or reshapes a tensor, for one consumer, and that no step touches. */
function makesWeight(entry: Entry, ops: OpTable): boolean {
  const { node, family, outs } = entry;
  if (outs.length !== 1 || outs[0].output !== 0 || outs[0].to.family === "io") return false;
  if (node.constant || node.inserted_by || isTouched(entry)) return false;
  return family === "constant" || RESHAPES.has(definitionOf(node, ops).name);
}

function isUneventful({ from, output, input, ports }: Wire): boolean {
  if (input === CONTROL || isTouched(from)) return false;
  return !endsDisagree(from.node.outputs?.[output] ?? {}, ports[0]);
}
