/** Stage 4: spread each box's slots along its sides, and find how much room the box takes. */

import type { Columns, Hop } from "./columns";
import { Groups } from "./groups";
import type { Layers } from "./layers";
import { LABEL_HEIGHT, LABEL_INDENT, type LayoutInput } from "./types";

/** All x are measured from the line of the box's column. */
export interface Outlines {
  readonly slotOffset: Float64Array;
  readonly slotLabel: Float32Array;
  readonly left: Float64Array;
  readonly right: Float64Array;
  /** The right edge of the box or of its last label. */
  readonly reach: Float64Array;
  /** The heights of the labels over and under the box. */
  readonly above: Float32Array;
  readonly below: Float32Array;
}

const SLOT_PITCH = 22;
export const SLOT_INSET = 18;
/** Under a box whose outputs have no label, so that an arrow still has a shaft. */
const BARE_HEIGHT = 9;
/** A link that spans more layers than this is labelled at both ends. */
const FAR = 6;

export function outlineBoxes(
  input: LayoutInput,
  layers: Layers,
  hops: Hop[],
  columns: Columns,
  rank: Int32Array,
): Outlines {
  const boxes = input.width.length;
  const right = Float64Array.from(input.width).map((width) => Math.ceil(width / 2));
  const outlines: Outlines = {
    slotOffset: new Float64Array(input.slotBox.length),
    slotLabel: labelWidths(input, layers),
    left: right.map((half) => -half),
    right,
    reach: right.slice(),
    above: new Float32Array(boxes),
    below: new Float32Array(boxes).fill(BARE_HEIGHT),
  };
  const { pull, straight } = slotPulls(input, hops, (item) => rank[columns.columnOf[item]]);
  const side = input.slotBox.map((box) => 2 * box);
  for (const slot of input.linkFrom) side[slot] |= 1;
  const sides = new Groups(side, 2 * boxes);
  for (let each = 0; each < 2 * boxes; each++) {
    const slots = sides.of(each);
    if (slots.length > 1) slots.sort((a, b) => pull[a] - pull[b]);
    if (slots.length > 0) spread(outlines, each, slots, straight);
  }
  return outlines;
}

function labelWidths(input: LayoutInput, { layer, source, target }: Layers): Float32Array {
  const widths = input.slotLabel.slice();
  input.linkTo.forEach((slot, link) => {
    if (Math.abs(layer[target[link]] - layer[source[link]]) > FAR) {
      widths[slot] = Math.max(widths[slot], input.slotFarLabel[slot]);
    }
  });
  return widths;
}

/** The mean rank of the columns that each slot's hops lead to. A straight hop overrules the rest. */
function slotPulls(input: LayoutInput, hops: Hop[], rankOf: (item: number) => number) {
  const pull = new Float64Array(input.slotBox.length);
  const count = new Int32Array(pull.length);
  const straight = new Uint8Array(pull.length);
  const add = (slot: number, hop: Hop, other: number) => {
    if (slot < 0 || straight[slot]) return;
    straight[slot] = Number(hop.straight);
    count[slot] = hop.straight ? 1 : count[slot] + 1;
    pull[slot] += (rankOf(other) - pull[slot]) / count[slot];
  };
  for (const hop of hops) {
    add(hop.fromSlot, hop, hop.to);
    add(hop.toSlot, hop, hop.from);
  }
  return { pull, straight };
}

function spread(outlines: Outlines, side: number, slots: number[], straight: Uint8Array): void {
  const { slotOffset, slotLabel, left, right, reach } = outlines;
  const box = side >> 1;
  let x = 0;
  let centre: number | undefined;
  for (const slot of slots) {
    slotOffset[slot] = x;
    if (straight[slot]) centre = x;
    const label = slotLabel[slot] > 0 ? LABEL_INDENT + Math.ceil(slotLabel[slot]) : 0;
    // An input has its number on its left.
    x += side & 1 ? Math.max(SLOT_PITCH, label + LABEL_INDENT) : label + SLOT_PITCH;
  }
  centre ??= Math.round(slotOffset[slots[slots.length - 1]] / 2);
  for (const slot of slots) {
    slotOffset[slot] -= centre;
    const offset = slotOffset[slot];
    left[box] = Math.min(left[box], offset - SLOT_INSET);
    right[box] = Math.max(right[box], offset + SLOT_INSET);
    reach[box] = Math.max(reach[box], right[box], offset + LABEL_INDENT + slotLabel[slot]);
    if (slotLabel[slot] > 0) (side & 1 ? outlines.below : outlines.above)[box] = LABEL_HEIGHT;
  }
}
