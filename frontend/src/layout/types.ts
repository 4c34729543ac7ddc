/**
 * The layout's input and result. Both are typed arrays, so they cross to and from a worker cheaply.
 *
 * A box is anything drawn as a node. A slot is a point on its top or bottom side, with room for a
 * label to its right. A link runs from a bottom slot to a top slot; every slot has one or more.
 */

export interface LayoutInput {
  readonly width: Float32Array;
  readonly height: Float32Array;
  /** Room kept free on a box's left. */
  readonly margin: Float32Array;
  /** 1 for a constant, or what is computed from constants alone. It sits just above its consumer. */
  readonly constant: Uint8Array;
  /** A box that this one replaces, and so must not be above; or -1. */
  readonly levelWith: Int32Array;
  /** The boxes of each open block, outer ones first. They lie below all that feeds them. */
  readonly groups: readonly Int32Array[];
  readonly slotBox: Int32Array;
  /** The width of a slot's label, or 0. */
  readonly slotLabel: Float32Array;
  /** The width of the label that a slot gets if one of its links comes from far away. */
  readonly slotFarLabel: Float32Array;
  readonly linkFrom: Int32Array;
  readonly linkTo: Int32Array;
  /** 1 for a link that only orders its ends, and so is never part of a main chain. */
  readonly linkWeak: Uint8Array;
}

export interface Layout {
  readonly x: Float64Array;
  readonly y: Float64Array;
  /** At least the width asked for: a box grows to span its slots. */
  readonly width: Float64Array;
  readonly slotX: Float64Array;
  /** The width kept for each slot's label. */
  readonly slotLabel: Float32Array;
  /** Three numbers a link: it drops to a y, runs to an x, goes on to a y, and runs to its slot. */
  readonly routes: Float64Array;
  readonly totalWidth: number;
  readonly totalHeight: number;
}

/** A label lies this far right of its slot's line. */
export const LABEL_INDENT = 7;
export const LABEL_HEIGHT = 29;

export function buffersOf(arrays: Layout): ArrayBuffer[] {
  return Object.values(arrays).flatMap((each) =>
    ArrayBuffer.isView(each) ? [each.buffer as ArrayBuffer] : [],
  );
}
