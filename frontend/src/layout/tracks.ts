/** Stage 7: within a channel, give each tensor that turns a horizontal track of its own. */

import type { Hop } from "./columns";

/** The hops across one channel that share a track: those of one tensor, or those into one slot. */
interface Net {
  readonly hops: Hop[];
  readonly from: number[];
  readonly to: number[];
  left: number;
  right: number;
  track: number;
}

/** An item and one of its slots, or -1, to an x. */
export type Locate = (item: number, slot: number) => number;

const STRAIGHT_HEIGHT = 11;
const FIRST_TRACK = 9;
const UNDER_LAST_TRACK = 17;
const TRACK_PITCH = 8;
/** Beyond this, the tracks of a channel move closer together. */
const MOST_TRACK_ROOM = 400;
const CLEARANCE = 10;
/** Up to this many nets are ordered by their crossings; more only by their direction. */
const FEW = 32;
const LOOK_BACK = 512;

/** Sets each hop's y, and returns the height of the channel that starts at `top`. */
export function layTracks(hops: Hop[], locate: Locate, top: number): number {
  for (const hop of hops) hop.y = top;
  if (hops.every((hop) => hop.straight)) return STRAIGHT_HEIGHT;
  const turning = netsOf(hops, locate).filter((net) => net.left < net.right);
  if (turning.length === 0) return STRAIGHT_HEIGHT;

  const staircase = turning.sort(outermostFirst);
  const nets = staircase.length <= FEW ? byCrossings(staircase) : staircase;
  let lastTrack = 0;
  nets.forEach((net, index) => {
    for (let at = Math.max(0, index - LOOK_BACK); at < index; at++) {
      if (spans(nets[at], net.left, net.right)) net.track = Math.max(net.track, nets[at].track + 1);
    }
    lastTrack = Math.max(lastTrack, net.track);
  });
  const pitch = Math.min(TRACK_PITCH, MOST_TRACK_ROOM / lastTrack);
  for (const net of nets) {
    for (const hop of net.hops) hop.y = top + FIRST_TRACK + net.track * pitch;
  }
  return FIRST_TRACK + Math.round(lastTrack * pitch) + UNDER_LAST_TRACK;
}

function netsOf(hops: Hop[], locate: Locate): Net[] {
  const originOf = (hop: Hop) => (hop.fromSlot < 0 ? -hop.from : hop.fromSlot);
  const forks = new Map<number, boolean>();
  for (const hop of hops) forks.set(originOf(hop), forks.has(originOf(hop)));
  const nets = new Map<number, Net>();
  for (const hop of hops) {
    const [from, to] = [locate(hop.from, hop.fromSlot), locate(hop.to, hop.toSlot)];
    const key = hop.toSlot < 0 || forks.get(originOf(hop)) ? originOf(hop) : hop.toSlot;
    const net = nets.get(key) ?? { hops: [], from: [], to: [], left: to, right: to, track: 0 };
    nets.set(key, net);
    net.hops.push(hop);
    if (net.from[0] !== from) net.from.push(from);
    if (net.to[0] !== to) net.to.push(to);
    net.left = Math.min(net.left, from, to);
    net.right = Math.max(net.right, from, to);
  }
  return [...nets.values()];
}

function spans(net: Net, left: number, right = left): boolean {
  return net.left - CLEARANCE < right && left < net.right + CLEARANCE;
}

/** Of nets that turn the same way, the one that starts furthest that way must turn first. */
function outermostFirst(a: Net, b: Net): number {
  const direction = (net: Net) => (net.right - net.from[0] >= net.from[0] - net.left ? 1 : -1);
  return direction(a) - direction(b) || direction(a) * (b.from[0] - a.from[0]);
}

function byCrossings(nets: Net[]): Net[] {
  const ordered: Net[] = [];
  for (const net of nets) {
    let [cost, least, best] = [0, 0, 0];
    ordered.forEach((other, index) => {
      cost += crossings(other, net) - crossings(net, other);
      if (cost <= least) [least, best] = [cost, index + 1];
    });
    ordered.splice(best, 0, net);
  }
  return ordered;
}

/** Two lines that run on top of each other read as one, which is far worse than a crossing. */
function crossings(upper: Net, lower: Net): number {
  const starts = lower.from.slice(0, FEW);
  let cost = starts.filter((x) => spans(upper, x)).length;
  for (const x of upper.to) {
    cost += starts.some((start) => Math.abs(x - start) < 4) ? 100 : Number(spans(lower, x));
  }
  return cost;
}
