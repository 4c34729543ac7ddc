/** A layered layout: pure, deterministic, free of recursion, and of fixed effort. */

import { cutIntoHops, type Hop, stringColumns } from "./columns";
import { Groups } from "./groups";
import { assignLayers, type Layers } from "./layers";
import { orderColumns } from "./order";
import { placeColumns } from "./place";
import { type Outlines, outlineBoxes } from "./slots";
import { stretchCrowded } from "./stretch";
import { type Locate, layTracks } from "./tracks";
import type { Layout, LayoutInput } from "./types";

export function layOut(input: LayoutInput): Layout {
  const layers = assignLayers(input);
  const items = cutIntoHops(input, layers);
  const columns = stringColumns(items);
  const order = orderColumns(columns, items.hops, layers.count);
  const outlines = outlineBoxes(input, layers, items.hops, columns, order.rank);
  const placement = placeColumns(items, columns, order, outlines, input.margin);
  const { itemX, totalWidth } = placement;
  const locate: Locate = (item, slot) => itemX[item] + (slot < 0 ? 0 : outlines.slotOffset[slot]);
  stretchCrowded(items.hops, outlines, placement, locate);
  const { y, totalHeight } = stackLayers(input, layers, outlines, items.hops, locate);

  const routes = new Float64Array(3 * input.linkFrom.length);
  items.firstHop.forEach((first, link) => {
    routes[3 * link] = first.y;
    routes[3 * link + 1] = locate(first.to, first.toSlot);
    routes[3 * link + 2] = items.lastHop[link].y;
  });
  return {
    x: outlines.left.map((left, box) => itemX[box] + left),
    y,
    width: outlines.right.map((right, box) => right - outlines.left[box]),
    slotX: outlines.slotOffset.map((_, slot) => locate(input.slotBox[slot], slot)),
    slotLabel: outlines.slotLabel,
    routes,
    totalWidth,
    totalHeight,
  };
}

/** Channels and layers in turn. Links turn only in channels, where there is no box or label. */
function stackLayers(
  input: LayoutInput,
  layers: Layers,
  outlines: Outlines,
  hops: Hop[],
  locate: Locate,
) {
  const boxesIn = new Groups(layers.layer, layers.count + 1);
  const channels = hops.map((hop) => hop.channel);
  const hopsIn = new Groups(channels, layers.count + 1);
  const y = new Float64Array(input.width.length);
  let bottom = 0;
  for (let layer = 0; layer <= layers.count; layer++) {
    const crossing = hopsIn.of(layer).map((hop) => hops[hop]);
    bottom += layTracks(crossing, locate, bottom);
    const boxes = boxesIn.of(layer);
    const top = bottom + boxes.reduce((most, box) => Math.max(most, outlines.above[box]), 0);
    for (const box of boxes) {
      y[box] = top;
      bottom = Math.max(bottom, top + input.height[box] + outlines.below[box]);
    }
  }
  return { y, totalHeight: bottom };
}
