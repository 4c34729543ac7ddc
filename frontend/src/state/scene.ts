/** From a view and the loaded steps to what the drawing is told. */

import { type Node, type OpTable, type Ref, sameRef } from "../graph/model";
import { toggleScope, topScopes } from "../graph/scopes";
import type { DiagramSource, Focus, Frame, Selection, ViewOptions } from "../graph/view";
import { frameBetween, sameValue } from "../trace/difference";
import { editedId, type Step } from "../trace/records";
import { inGraphOrder, type NodeTable } from "../trace/replay";
import type { Span } from "../trace/span";
import { ALL_SCOPES, type View } from "./view";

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
}

/** Parts that have not changed keep their identity, because a new one costs a new layout. */
export function sceneOf(
  view: View,
  loaded: { span: Span; baseline: Baseline; ops: OpTable },
  reveal: Reveal | null,
  previous: Scene | null,
): Scene {
  const { span, baseline, ops } = loaded;
  const isSame =
    previous?.span === span &&
    previous.step === view.step &&
    previous.baseline.step === baseline.step;
  const comparison = isSame ? previous : compare(span, view.step, baseline);
  const { nodes, steps } = comparison;
  const record = span.step(view.step);
  const owner = ownerInView(comparison, view.inside, reveal?.name ?? null, record);
  const old = previous?.source;
  const isLaidOut = old?.nodes === nodes && old.steps === steps && sameRef(old.owner, owner);
  const source = isLaidOut ? old : { nodes, steps, owner, ops };
  const options: ViewOptions = {
    weights: view.weights,
    controlEdges: view.controlEdges,
    plumbing: view.plumbing,
    collapsed:
      isLaidOut && previous?.view.scopes === view.scopes
        ? previous.options.collapsed
        : collapsedScopes(view.scopes, source),
    focus: focusOf(comparison, view, record),
  };
  return {
    ...comparison,
    view,
    reveal,
    record,
    source,
    options: previous && sameValue(previous.options, options) ? previous.options : options,
    selection: selectionOf(comparison, view),
  };
}

function compare(span: Span, step: number, baseline: Baseline): StepPair {
  const common = { span, step, baseline };
  const { table } = baseline;
  if (!table) {
    const ids = baseline.step === step - 1 ? span.step(step)?.edits.map(editedId) : undefined;
    const frame = frameBetween(span.at(baseline.step), span.at(step), ids ?? span.editedIds());
    return { ...common, frame, nodes: span.nodes, steps: span.deltas };
  }
  const now = span.tableAt(step);
  const ids = new Set([...table.keys(), ...now.keys()]);
  const frame = frameBetween((id) => table.get(id), span.at(step), ids);
  const put = inGraphOrder(now).filter(({ id }) => frame.added.has(id) || frame.changed.has(id));
  return {
    ...common,
    frame,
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
  revealed: string | null,
  record: Step | undefined,
): Ref | null {
  if (!scene.span.hasSubgraphs || inside === "") return null;
  const [, name, index] = /^(.*):(\d+)$/s.exec(inside ?? "") ?? [];
  const holder = nodeNamed(scene, name);
  if (holder && Number(index) < (holder.subgraphs?.length ?? 0)) return [holder.id, Number(index)];
  const edited = record?.edits.map((edit) => nodeById(scene, editedId(edit))) ?? [];
  const subject = nodeNamed(scene, record?.node);
  const isBystander = edited.length > 0 && !edited.some((n) => sameRef(n?.owner, subject?.owner));
  return (
    (nodeNamed(scene, revealed) ?? (isBystander ? edited[0] : (subject ?? edited[0])))?.owner ??
    null
  );
}

function collapsedScopes(toggled: readonly string[], source: DiagramSource): string[] {
  if (toggled.length === 0) return [];
  const nodes = source.nodes.filter((node) => sameRef(node.owner, source.owner));
  return toggled.reduce<string[]>(
    (collapsed, scope) =>
      scope === ALL_SCOPES ? topScopes(nodes) : toggleScope(collapsed, scope, nodes),
    [],
  );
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
