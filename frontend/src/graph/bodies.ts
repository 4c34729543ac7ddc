/** The form and size of each box, with room for every version that its node goes through. */

import type { Box } from "./diagram";
import type { Node } from "./model";
import { CODE, NAME, SMALL_TITLE, TITLE, textWidth } from "./text";
import { isTouched, type Wire } from "./union";
import { conversionLine, type Line, lineText, lineWidth, valueText, weightLine } from "./wording";

/** One line in a card, for a folded weight or a run of like ones. */
export interface Row {
  /** The input's number, or a range of them. */
  label: string;
  readonly wires: Wire[];
  readonly width: number;
}

export interface Body {
  /** A card has a title, a name and rows; a tag and a pill are one line high. */
  readonly form: "card" | "tag" | "pill" | "block";
  readonly width: number;
  readonly height: number;
  readonly rows: readonly Row[];
  /** Room on the left, into which a weight unfolds at the step that touches it. */
  readonly margin: number;
}

export const HEADER_HEIGHT = 36;
export const LINE_HEIGHT = 22;
export const ROW_HEIGHT = 16;
export const PADDING = 10;
export const TEXT_GAP = 7;
export const UNFOLD_ROOM = 104;
const LONGEST_TITLE = 240;
const LONGEST_NAME = 150;
const LEAST_CARD_WIDTH = 112;
export const BLOCK_HEIGHT = 48;
const BLOCK_WIDTH = 250;
/** A row of repeats has a line of cells as well. */
const REPEATS_HEIGHT = BLOCK_HEIGHT + 18;
const NO_ROWS: Row[] = [];

export function bodyOf(box: Box): Body {
  const { entry } = box;
  if (box.block) {
    const height = box.block.row.length > 1 ? REPEATS_HEIGHT : BLOCK_HEIGHT;
    return { form: "block", width: BLOCK_WIDTH, height, rows: NO_ROWS, margin: 0 };
  }
  const form = formOf(box);
  const rows = box.folded.length > 0 ? rowsOf(box.folded) : NO_ROWS;
  let width = 0;
  for (const node of entry.versions) width = Math.max(width, headerWidth(box, node, form));
  const indent = rowIndent(rows);
  for (const row of rows) width = Math.max(width, indent + row.width);
  const lines = rows.length + subgraphsOf(box).length;
  const header = form === "card" ? HEADER_HEIGHT : LINE_HEIGHT;
  return {
    form,
    width: Math.ceil(width) + 2 * PADDING,
    height: header + (lines > 0 ? lines * ROW_HEIGHT + 4 : 0),
    rows,
    margin: box.folded.some((wire) => isTouched(wire.from)) ? UNFOLD_ROOM : 0,
  };
}

export function subgraphsOf(box: Box): readonly string[] {
  return (box.kind === "node" && box.entry.node.subgraphs) || [];
}

/** What a tag says after its title. */
export function tagDetail(box: Box, node: Node): string {
  if (box.kind === "outside") return node.name;
  return node.constant ? (valueText(node) ?? node.name) : "";
}

export function titleOf(box: Box, node: Node): string {
  return box.kind === "outside" ? "From outside" : node.op;
}

export function rowIndent(rows: readonly Row[]): number {
  const longest = rows.reduce((most, row) => Math.max(most, row.label.length), 0);
  return textWidth("0", CODE) * (longest + 1);
}

function formOf({ entry, kind, folded }: Box): Body["form"] {
  if (kind === "outside") return "tag";
  if (entry.node.subgraphs?.length) return "card";
  if (entry.family === "conversion" && folded.length === 0) return "pill";
  const helper =
    entry.family === "plumbing" || (entry.node.inserted_by && entry.family === "movement");
  return helper || entry.node.constant ? "tag" : "card";
}

function headerWidth(box: Box, node: Node, form: Body["form"]): number {
  const font = form === "card" ? TITLE : SMALL_TITLE;
  const title = Math.min(LONGEST_TITLE, textWidth(titleOf(box, node), font));
  if (form === "pill") return title + TEXT_GAP + lineWidth(conversionLine(node));
  const detail = form === "tag" ? tagDetail(box, node) : node.name;
  const name = Math.min(LONGEST_NAME, textWidth(detail, NAME));
  if (form === "tag") return detail ? title + TEXT_GAP + name : title;
  return Math.max(title, name, node.subgraphs?.length ? LONGEST_NAME : LEAST_CARD_WIDTH);
}

/** A row for each input. Neighbours that say the same at every step share one. */
function rowsOf(folded: readonly Wire[]): Row[] {
  const byInput: Wire[][] = [];
  for (const wire of folded.toSorted((a, b) => a.input - b.input)) {
    const last = byInput.at(-1);
    if (last?.[0].input === wire.input) last.push(wire);
    else byInput.push([wire]);
  }
  const rows: Row[] = [];
  let previous: string | undefined;
  for (const wires of byInput) {
    const [{ input, from }] = wires;
    const { width, lines } = measureRow(wires);
    const isSteady = byInput.length > 1 && wires.length === 1 && !isTouched(from);
    const text = isSteady ? onlyText(lines) : undefined;
    const last = rows.at(-1);
    if (text !== undefined && text === previous && last?.wires.at(-1)?.input === input - 1) {
      last.wires.push(wires[0]);
      last.label = `${last.wires[0].input}–${input}`;
    } else rows.push({ label: String(input), wires, width });
    previous = text;
  }
  return rows;
}

/** All that one input's row ever says. */
function measureRow(wires: readonly Wire[]) {
  const lines: Line[] = [];
  for (const { from, ports } of wires) {
    for (const weight of from.versions) {
      for (const port of ports) lines.push(weightLine(from, weight, port));
    }
  }
  return { lines, width: lines.reduce((most, line) => Math.max(most, lineWidth(line)), 0) };
}

function onlyText(lines: readonly Line[]): string | undefined {
  const [text, ...others] = lines.map(lineText);
  return others.every((other) => other === text) ? text : undefined;
}
