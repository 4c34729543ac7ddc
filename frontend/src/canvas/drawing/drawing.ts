/** A plan together with its layout: where everything is, and what lies in a rectangle. */

import type { Box, Link, Slot } from "../../graph/diagram";
import type { Plan } from "../../graph/plan";
import { LABEL_HEIGHT, LABEL_INDENT, type Layout } from "../../layout/types";
import { grown, joined, overlaps, type Points, type Rect } from "./geometry";
import { type Region, regionsOf } from "./regions";
import { SpatialIndex } from "./spatial";

export class Drawing {
  readonly bounds: Rect;
  readonly regions: readonly Region[];
  /** By box and slot, where the layout that was given is by place. */
  readonly layout: Layout;
  /** The links that share a trunk, by the height at which they leave it. */
  private readonly bundles: Link[][] = [];
  private readonly blocks: Box[];
  private readonly boxIndex: SpatialIndex;
  private readonly bundleIndex: SpatialIndex;

  constructor(
    readonly plan: Plan,
    layout: Layout,
  ) {
    const { ofBox, ofSlot, occupants } = plan.places;
    const spread = (places: Int32Array, values: Float64Array | Float32Array) =>
      new Float64Array(places).map((place) => values[place]);
    this.layout = {
      ...layout,
      x: spread(ofBox, layout.x),
      y: spread(ofBox, layout.y),
      width: spread(ofBox, layout.width),
      slotX: spread(ofSlot, layout.slotX),
      slotLabel: new Float32Array(spread(ofSlot, layout.slotLabel)),
    };
    this.bounds = { x: 0, y: 0, width: layout.totalWidth, height: layout.totalHeight };
    this.blocks = plan.boxes.filter((box) => box.block);
    this.regions = regionsOf(plan, (box) => this.rectOf(box));
    for (const slot of plan.slots) if (slot.links[0].from === slot) this.addBundles(slot);
    this.bundleIndex = new SpatialIndex(this.bundles.map((links) => this.extentOf(links)));
    this.boxIndex = new SpatialIndex(
      occupants.map((boxes) => boxes.map((box) => this.roomOf(box)).reduce(joined)),
    );
  }

  rectOf({ index }: Box): Rect {
    const { x, y, width } = this.layout;
    return {
      x: x[index],
      y: y[index],
      width: width[index],
      height: this.plan.bodies[index].height,
    };
  }

  /** The box with the margin into which its weights unfold. */
  roomOf(box: Box): Rect {
    const { x, y, width, height } = this.rectOf(box);
    const { margin } = this.plan.bodies[box.index];
    return { x: x - margin, y, width: width + margin, height };
  }

  /** The room kept for a slot's label. It has no width where there is none. */
  labelRect(slot: Slot): Rect {
    const box = this.rectOf(slot.box);
    return {
      x: this.layout.slotX[slot.index] + LABEL_INDENT,
      y: slot.links[0].from === slot ? box.y + box.height : box.y - LABEL_HEIGHT,
      width: this.layout.slotLabel[slot.index],
      height: LABEL_HEIGHT,
    };
  }

  /** The y at which a link ends. */
  arrival(link: Link): number {
    return this.layout.y[link.to.box.index];
  }

  trunkX(link: Link): number {
    return this.layout.routes[3 * this.plan.routeOf[link.index] + 1];
  }

  /** The y at which a link leaves its trunk. */
  lastTurn(link: Link): number {
    return this.layout.routes[3 * this.plan.routeOf[link.index] + 2];
  }

  pointsOf(link: Link): Points {
    const { slotX, routes } = this.layout;
    const points: Points = [];
    for (const piece of this.plan.lanes.get(link) ?? [link]) {
      const { y, height } = this.rectOf((points.length > 0 ? piece : link).from.box);
      const [fromX, toX] = [slotX[piece.from.index], slotX[piece.to.index]];
      const at = 3 * this.plan.routeOf[piece.index];
      const [turn, trunk, turnBack] = [routes[at], routes[at + 1], routes[at + 2]];
      // A borrowed lane crosses the spots of absent boxes, from their input to their output.
      if (points.length > 0)
        points.push(points[points.length - 2], y + height / 2, fromX, y + height / 2);
      points.push(fromX, y + height, fromX, turn, trunk, turn);
      points.push(trunk, turnBack, toX, turnBack, toX, this.arrival(piece));
    }
    return points;
  }

  boxesIn(view: Rect, grain = 0): Box[] {
    const { occupants } = this.plan.places;
    return this.boxIndex.search(grown(view, 12), grain).flatMap((place) => occupants[place]);
  }

  blocksIn(view: Rect): Box[] {
    return this.blocks.filter((box) => overlaps(this.rectOf(box), view));
  }

  /** Links that are no larger than the grain are lost among the boxes, and are left out. */
  bundlesIn(view: Rect, grain = 0): Link[][] {
    return this.bundleIndex.search(view, 0, grain).map((index) => this.bundles[index]);
  }

  private addBundles({ links, box }: Slot): void {
    if (links.length === 1) {
      this.bundles.push(links);
      return;
    }
    const shared = [];
    for (const link of links) {
      const apart = this.plan.lanes.has(link) || this.arrival(link) <= this.layout.y[box.index];
      if (apart) this.bundles.push([link]);
      else shared.push(link);
    }
    if (shared.length > 0)
      this.bundles.push(shared.sort((a, b) => this.arrival(a) - this.arrival(b)));
  }

  private extentOf(links: Link[]): Rect {
    const { slotLabel } = this.layout;
    let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
    for (const link of links) {
      const points = this.pointsOf(link);
      const label = LABEL_INDENT + Math.max(slotLabel[link.from.index], slotLabel[link.to.index]);
      for (let at = 0; at < points.length; at += 2) {
        left = Math.min(left, points[at] - LABEL_INDENT);
        right = Math.max(right, points[at] + label);
        top = Math.min(top, points[at + 1]);
        bottom = Math.max(bottom, points[at + 1]);
      }
    }
    return { x: left, y: top, width: right - left, height: bottom - top };
  }
}
