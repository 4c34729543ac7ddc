/** From a view and the loaded steps to what the drawing is told. */

import { type Change, changesOf } from "../graph/changes";
import { type Node, type OpTable, type Ref, sameRef } from "../graph/model";
import { closedAround } from "../graph/openBlocks";
import {
  DEFAULT_OPTIONS,
  type DiagramSource,
  type Focus,
  type Frame,
  type Selection,
  type ViewOptions,
} from "../graph/view";
import { frameBetween, sameValue } from "../trace/difference";
import { editedId, type Step } from "../trace/records";
import { inGraphOrder, type NodeTable } from "../trace/replay";
import type { Span } from "../trace/span";
import { blockOptions } from "./blocks";
import type { View } from "./view";

/** The step that the current one is compared with; with its graph if the span does not reach it. */
export interface Baseline {
  readonly step: number;
  readonly table?: NodeTable;
}

/** Two states of the graph, and the union to lay out for them. */
interface StepPair extends Pick<DiagramSource, "nodes" | "steps"> {
  readonly span: Span;
  readonly step: number;
  readonly baseline: Baseline;
  readonly frame: Frame;
}

/** A request to centre a node; a new object asks again. */
export interface Reveal {
  readonly name: string;
}

export interface Scene extends StepPair {
  readonly view: View;
  readonly reveal: Reveal | null;
  readonly record: Step | undefined;
  readonly source: DiagramSource;
  readonly options: ViewOptions;
  readonly selection: Selection | null;
  /** What differs between the two states, and the index of the one in view, if any is. */
  readonly changes: readonly Change[];
  readonly change: number | null;
  /** The nodes of that change. It is a new list whenever the camera should go to them. */
  readonly subject: readonly number[];
}

/** Parts that have not changed keep their identity, because a new one costs a new layout. */
export function sceneOf(
  view: View,
  loaded: { span: Span; baseline: Baseline; ops: OpTable },
  reveal: Reveal | null,
  previous: Scene | null,
): Scene {
  const { span, baseline, ops } = loaded;
  const isSamePair = previous?.step === view.step && previous.baseline.step === baseline.step;
  const isSame = isSamePair && previous.span === span;
  const comparison = isSame ? previous : compare(span, view.step, baseline);
  const { nodes, steps } = comparison;
  const record = span.step(view.step);
  const { frame } = comparison;
  const isOneStep = baseline.step === view.step - 1;
  const changes = isSame
    ? previous.changes
    : changesOf({ nodes, steps, owner: null, ops }, frame, isOneStep);
  const chosen = view.change === null ? undefined : changes[view.change - 1];
  const sought = nodeNamed(comparison, reveal?.name) ?? nodeById(comparison, chosen?.[0] ?? -1);
  const owner = ownerInView(comparison, view.inside, sought, isOneStep ? record : undefined);
  const old = previous?.source;
  const isLaidOut = old?.nodes === nodes && old.steps === steps && sameRef(old.owner, owner);
  const source = isLaidOut ? old : { nodes, steps, owner, ops };
  const change = chosen
    ? changes.indexOf(chosen)
    : firstChange(changes, frame, source, view, isOneStep);
  const failed = record?.failed ? nodeNamed(comparison, record.node) : undefined;
  const ids = view.follow ? [...(failed ? [failed.id] : []), ...(changes[change ?? -1] ?? [])] : [];
  const selection = selectionOf(comparison, view);
  // A shared weight can be selected in one block, while its first reader is in another.
  const selected = selection && !nodeById(comparison, selection.id)?.constant ? [selection.id] : [];
  const pointedOut = view.follow ? [...selected, ...(sought ? [sought.id] : [])] : [];
  const options: ViewOptions = {
    weights: view.weights,
    controlEdges: view.controlEdges,
    plumbing: view.plumbing,
    // An excerpt has only a part of each block.
    blocks: span.isExcerpt
      ? DEFAULT_OPTIONS.blocks
      : blockOptions(view, source, [...pointedOut, ...ids]),
    focus: focusOf(comparison, view, record),
  };
  return {
    ...comparison,
    view,
    reveal,
    record,
    source,
    options: previous && sameValue(previous.options, options) ? previous.options : options,
    selection,
    changes,
    change,
    subject: isSamePair && sameValue(previous.subject, ids) ? previous.subject : ids,
  };
}

/** A range of a large model opens on its blocks; else the first change that adds or removes. */
function firstChange(
  changes: readonly Change[],
  frame: Frame,
  source: DiagramSource,
  view: View,
  isOneStep: boolean,
): number | null {
  if (changes.length === 0) return null;
  const blocks = blockOptions(view, source);
  const isHidden = ([id]: Change) => closedAround(source, blocks, id).length > 0;
  if (!isOneStep && changes.length > 1 && changes.some(isHidden)) return null;
  return Math.max(
    0,
    changes.findIndex(([id]) => !frame.changed.has(id)),
  );
}

function compare(span: Span, step: number, baseline: Baseline): StepPair {
  const common = { span, step, baseline };
  const { table } = baseline;
  if (!table) {
    const ids = baseline.step === step - 1 ? span.step(step)?.edits.map(editedId) : undefined;
    const frame = frameBetween(span.at(baseline.step), span.at(step), ids ?? span.editedIds());
    const times = { before: baseline.step - span.from, after: step - span.from };
    return { ...common, frame: { ...frame, times }, nodes: span.nodes, steps: span.deltas };
  }
  const now = span.tableAt(step);
  const ids = new Set([...table.keys(), ...now.keys()]);
  const frame = frameBetween((id) => table.get(id), span.at(step), ids);
  const put = inGraphOrder(now).filter(({ id }) => frame.added.has(id) || frame.changed.has(id));
  return {
    ...common,
    frame: { ...frame, times: { before: 0, after: 1 } },
    nodes: inGraphOrder(table),
    steps: [{ put, removed: [...frame.removed] }],
  };
}

/** A node as it is after the step or, if the step removed it, as it was. */
export function nodeById({ frame }: Pick<StepPair, "frame">, id: number): Node | undefined {
  return frame.after(id) ?? frame.before(id);
}

/** The node of that name on one side of the comparison, or else on the other. */
export function nodeNamed(
  { span, frame, baseline, nodes }: StepPair,
  name: string | null | undefined,
  side: View["side"] = "after",
): Node | undefined {
  if (name == null) return undefined;
  const lookups = side === "after" ? [frame.after, frame.before] : [frame.before, frame.after];
  const found = lookups.flatMap((lookup) => span.idsNamed(name).map(lookup)).find(Boolean);
  return found ?? (baseline.table && nodes.find((node) => node.name === name));
}

export function subgraphKey(scene: StepPair, owner: Ref | null): string {
  return owner ? `${nodeById(scene, owner[0])?.name}:${owner[1]}` : "";
}

function ownerInView(
  scene: StepPair,
  inside: string | null,
  sought: Node | undefined,
  record: Step | undefined,
): Ref | null {
  if (!scene.span.hasSubgraphs || inside === "") return null;
  const [, name, index] = /^(.*):(\d+)$/s.exec(inside ?? "") ?? [];
  const holder = nodeNamed(scene, name);
  if (holder && Number(index) < (holder.subgraphs?.length ?? 0)) return [holder.id, Number(index)];
  const edited = record?.edits.map((edit) => nodeById(scene, editedId(edit))) ?? [];
  const subject = nodeNamed(scene, record?.node);
  const isBystander = edited.length > 0 && !edited.some((n) => sameRef(n?.owner, subject?.owner));
  return (sought ?? (isBystander ? edited[0] : (subject ?? edited[0])))?.owner ?? null;
}

function focusOf(scene: StepPair, view: View, record: Step | undefined): Focus | null {
  if (view.focus === null) return null;
  const { added, removed, changed } = scene.frame;
  const ids = view.focus ? [] : [...added, ...removed, ...changed];
  const named = nodeNamed(scene, view.focus || record?.node);
  if (ids.length === 0 && named) ids.push(named.id);
  return ids.length > 0 ? { ids, radius: view.radius } : null;
}

function selectionOf(scene: StepPair, { node: name, input, side }: View): Selection | null {
  const id = nodeNamed(scene, name, side)?.id;
  if (id === undefined) return null;
  if (input === null || !scene.frame[side](id)?.inputs?.[input]) return { kind: "node", id };
  return { kind: "edge", id, input, side };
}
