/** What was drawn, in words: for the tooltip, and for the list that stands in for the canvas. */

import { contentsOf } from "../../graph/blockBoxes";
import { HEADER_HEIGHT } from "../../graph/bodies";
import { endsDisagree } from "../../graph/conversions";
import { portText } from "../../graph/ports";
import { costText, tallyOf } from "../../graph/tally";
import { plural } from "../../graph/text";
import type { Frame } from "../../graph/view";
import { centreOf, overlaps } from "../drawing/geometry";
import type { Mark } from "../paint/palette";
import type { BlockTarget, Pane, Picture, Target } from "../paint/pane";

export interface ListedNode {
  readonly target: Target;
  readonly name: string;
  readonly op: string;
  readonly mark: Mark | undefined;
  /** The middle of its header, in pixels from the top left of the view. */
  readonly x: number;
  readonly y: number;
  readonly side: Pane["side"];
}

const MOST_LISTED = 300;

/** In reading order. A node that two panes show is listed as the last one has it. */
export function listNodes(panes: readonly Pane[], paneStride: number): ListedNode[] {
  const listed = new Map<number | string, ListedNode>();
  panes.forEach((pane, index) => {
    let count = 0;
    for (const { target, shape, mark } of pane.hits) {
      if (target.kind === "edge" || target.kind === "subgraph") continue;
      if (Array.isArray(shape) || !overlaps(shape, pane.view)) continue;
      if (++count > MOST_LISTED) break;
      if (target.kind === "block" && target.isRepeat) continue;
      const node =
        target.kind === "node"
          ? pane.node(target.id)
          : {
              name: target.box?.block?.path ?? target.path,
              op: target.box ? "Block" : "Open block",
            };
      const [x, y] = centreOf({ ...shape, height: Math.min(shape.height, HEADER_HEIGHT) });
      listed.set(target.kind === "node" ? target.id : target.path, {
        target,
        name: node?.name ?? "",
        op: node?.op ?? "",
        mark,
        x: Math.round((x - pane.view.x) / pane.pixel + index * paneStride),
        y: Math.round((y - pane.view.y) / pane.pixel),
        side: pane.side,
      });
    }
  });
  return [...listed.values()].sort((a, b) => a.y - b.y || a.x - b.x);
}

/** A heading, and lines under it. */
export function describe(target: Target, { frame, heat }: Picture): string[] {
  if (target.kind === "block") return describeBlock(target, frame);
  if (target.kind === "subgraph") return ["Open this subgraph"];
  if (target.kind === "node") {
    const node = frame.after(target.id) ?? frame.before(target.id);
    if (!node) return [];
    const value = heat?.values.get(node.id);
    const lines = [
      node.name,
      node.inserted_by ? `${node.op}, added by ${node.inserted_by}` : node.op,
    ];
    return heat && value !== undefined ? [...lines, `${heat.title}: ${heat.format(value)}`] : lines;
  }
  const consumer = frame[target.side](target.id);
  const input = consumer?.inputs?.[target.input];
  if (!consumer || !input?.source) return [];
  const producer = frame[target.side](input.source[0]);
  const given = producer?.outputs?.[input.source[1]] ?? {};
  const heading = `${producer?.name}:${input.source[1]} → ${consumer.name}, input ${target.input}`;
  if (!endsDisagree(given, input.port)) return [heading, portText(given)];
  return [heading, `Given: ${portText(given)}`, `Expected: ${portText(input.port)}`];
}

function describeBlock({ path, box, isRepeat }: BlockTarget, frame: Frame): string[] {
  if (!box?.block) return [path, "Click to close"];
  const { row } = box.block;
  const contents = contentsOf(box.block, frame, "after");
  const blocks = isRepeat ? row.filter((block) => block.path === path) : row;
  const tally = tallyOf(blocks, frame, "after");
  const lines = [
    isRepeat ? path : box.block.path,
    plural(tally.nodes, "node"),
    blocks.length > 1 && row[0].isScope ? `The first has ${contents}` : !isRepeat && contents,
    costText(tally) || "No conversions at run time",
    tally.weightConversions > 0 && `${plural(tally.weightConversions, "conversion")} of weights`,
    !isRepeat && box.beyond > 0 && `${plural(box.beyond, "more edge")}, not drawn`,
    isRepeat ? "Click to open" : "Double-click to open",
  ];
  return lines.filter((line): line is string => Boolean(line));
}
