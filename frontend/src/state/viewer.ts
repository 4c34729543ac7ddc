/** The state of the open trace, and all that changes it. */

import { create } from "zustand";
import type { Ref } from "../graph/model";
import type { Selection } from "../graph/view";
import { passEndBefore } from "../trace/passes";
import { inferenceFailureOf, isUnderWay, type Summary } from "../trace/records";
import type { TraceSource } from "../trace/source";
import type { Span } from "../trace/span";
import { Trace } from "../trace/trace";
import { withBlock } from "./blocks";
import type { Camera, Place } from "./place";
import { type Baseline, nodeById, type Reveal, type Scene, sceneOf, subgraphKey } from "./scene";
import { DEFAULT_VIEW, type View } from "./view";

export interface ViewerState {
  readonly trace: Trace | null;
  readonly summary: Summary;
  /** What the user asked for. */
  readonly view: View;
  /** What is shown. It lags behind `view` while steps load. */
  readonly scene: Scene | null;
  readonly reveal: Reveal | null;
  /** A camera from the address, to put back once its view is drawn. */
  readonly restored: { readonly view: View; readonly camera: Camera } | null;
  /** Whether the user has stepped on since selecting a node, so that it may be out of view. */
  readonly hasLeftNode: boolean;
  /** The id of the open panel. */
  readonly panel: string | null;
  /** The id of the stored profile that ranks the conversions. */
  readonly profile: string | null;
  readonly playing: boolean;
  readonly error: unknown;
}

const CLOSED: ViewerState = {
  trace: null,
  summary: { status: "queued", steps: 0, passes: [], warnings: [], error: null, results: {} },
  view: DEFAULT_VIEW,
  scene: null,
  reveal: null,
  restored: null,
  hasLeftNode: false,
  panel: null,
  profile: null,
  playing: false,
  error: null,
};

const NO_CAMERA = { camera: null, isChosen: false };

export const useViewer = create<ViewerState>(() => CLOSED);
const { getState: get, setState: set } = useViewer;

/** Where the drawing's camera is, and whether the user put it there. */
export const useCamera = create<{ camera: Camera | null; isChosen: boolean }>(() => NO_CAMERA);

export function openTrace(source: TraceSource, summary: Summary, place: Place): void {
  show(place, { ...CLOSED, trace: new Trace(source), summary });
}

export function showPlace(place: Place): void {
  show(place, { playing: false });
}

function show({ view, camera, tab, profile }: Place, rest: Partial<ViewerState>): void {
  const chosen = camera === "step" ? null : camera;
  const onNode = camera === null && view.node !== null ? { name: view.node } : null;
  const restored = chosen && { view, camera: chosen };
  set({ ...rest, view, reveal: onNode, restored, hasLeftNode: !onNode, panel: tab, profile });
  useCamera.setState({ camera: chosen, isChosen: chosen !== null });
  present();
}

type Recorder = (move: () => void) => void;
let recorder: Recorder | null = null;

export function onJump(listener: Recorder | null): void {
  recorder = listener;
}

/** Make a move that the browser's Back button undoes. */
export function jump(move: () => void): void {
  if (recorder) recorder(move);
  else move();
}

export function jumpToStep(step: number): void {
  jump(() => goToStep(step));
}

export function closeTrace(): void {
  get().trace?.close();
  farBaseline = null;
  set(CLOSED);
}

/** Tell the viewer how far a run has got. */
export function updateSummary(summary: Summary): void {
  set({ summary });
  present();
}

export function changeView(changes: Partial<View>): void {
  const { view } = get();
  // Another pair of states has other changes, and the blocks follow them again.
  const isNewPair = (changes.step ?? view.step) !== view.step || "from" in changes;
  set({ view: { ...view, ...(isNewPair && { change: null, follow: true }), ...changes } });
  present();
}

export function goToStep(wanted: number): void {
  const step = Math.max(0, Math.min(wanted, get().summary.steps));
  if (step === get().view.step) return;
  set({ reveal: null, hasLeftNode: true });
  changeView({ step, inside: null });
}

/** Bring one of the scene's changes into view. */
export function goToChange(index: number): void {
  set({ reveal: null, hasLeftNode: true });
  changeView({ change: index + 1, follow: true, inside: null });
}

export function openBlock(path: string, open: boolean): void {
  const { scene, view } = get();
  if (scene) changeView(withBlock(view, scene.source, scene.options.blocks, path, open));
}

/** Select a node and bring it into view, at another step if one is given. */
export function goToNode(name: string, step = get().view.step): void {
  jump(() => showNode(name, step));
}

function showNode(name: string, step: number): void {
  const { focus } = get().view;
  useCamera.setState(NO_CAMERA);
  set({ reveal: { name }, hasLeftNode: false, panel: "node", playing: false });
  const selected = { node: name, input: null, side: "after" } as const;
  changeView({
    ...selected,
    step,
    follow: true,
    inside: null,
    focus: focus === null ? null : name,
  });
}

/** Go to a step with the camera on a node, leaving the open panel as it is. */
export function goToPlace(step: number, node: string | null | undefined): void {
  jump(() => showStep(step, node));
}

function showStep(step: number, node: string | null | undefined): void {
  const { panel } = get();
  if (node == null) goToStep(step);
  else showNode(node, step);
  set({ panel, playing: false });
}

export function select(selection: Selection | null): void {
  const { scene } = get();
  const node = scene && selection && nodeById(scene, selection.id);
  if (!node) {
    if (get().panel === "node") set({ panel: null });
    changeView({ node: null, input: null, side: "after" });
    return;
  }
  set({ panel: "node", hasLeftNode: false });
  const edge = selection.kind === "edge" ? selection : null;
  const side = edge?.side ?? (scene.frame.after(node.id) ? "after" : "before");
  changeView({ node: node.name, input: edge?.input ?? null, side });
}

export function enterSubgraph(owner: Ref | null): void {
  const { scene } = get();
  set({ reveal: null });
  if (scene) changeView({ inside: subgraphKey(scene, owner), focus: null });
}

/** Show the node on which the trace failed, if it did. */
export function goToFailure(): void {
  const { summary } = get();
  const failure = inferenceFailureOf(summary);
  if (failure?.node) showNode(failure.node, failure.step ?? 0);
  else if (summary.error?.step) showStep(summary.error.step, summary.error.node);
}

function baselineStep({ step, from }: View, summary: Summary): number {
  if (from === "pass") return passEndBefore(summary, step);
  return from === null ? Math.max(0, step - 1) : Math.min(from, summary.steps);
}

let farBaseline: (Baseline & { trace: Trace }) | null = null;
let loading: Trace | null = null;

function baselineFor(trace: Trace, span: Span, step: number): Baseline | null {
  if (span.from <= step && step <= span.to) return { step };
  return farBaseline?.trace === trace && farBaseline.step === step ? farBaseline : null;
}

/** Whether the view can be drawn from the surroundings of its step, until the whole graph comes. */
function suitsExcerpt(trace: Trace): boolean {
  const { summary, view, restored } = get();
  const isOneStep = view.step > 0 && view.from === null;
  const isPlacedByStep = view.focus === null && view.inside === null && restored?.view !== view;
  return isOneStep && isPlacedByStep && trace.hasExcerpts(summary);
}

function excerptFor(trace: Trace): Span | undefined {
  const { view, reveal } = get();
  const excerpt = suitsExcerpt(trace) ? trace.excerptAt(view.step) : undefined;
  return reveal && !excerpt?.idsNamed(reveal.name).length ? undefined : excerpt;
}

/** Show the view at once if its steps are loaded; else as soon as they are. */
function present(): void {
  const { trace, summary, view, scene, reveal } = get();
  if (!trace) return;
  if (isUnderWay(summary.status)) {
    if (view.step > summary.steps || summary.passes.length === 0) return;
  } else if (view.step > summary.steps) {
    changeView({ step: summary.steps });
    return;
  }
  const span = trace.spanAt(view.step) ?? excerptFor(trace);
  const baseline = span && baselineFor(trace, span, baselineStep(view, summary));
  if (!span || !baseline) {
    void load(trace, summary, view);
    return;
  }
  if (scene?.view !== view) {
    set({ scene: sceneOf(view, { span, baseline, ops: trace.ops }, reveal, scene), error: null });
  }
  setTimeout(() => trace.prefetch(summary, span, view.step));
}

/** One load at a time: dragging the scrubber asks for many steps, and only the last matters. */
async function load(trace: Trace, summary: Summary, view: View): Promise<void> {
  if (loading === trace) return;
  loading = trace;
  try {
    if (suitsExcerpt(trace) && !trace.excerptAt(view.step)) {
      await trace.loadExcerpt(summary, view.step, get().scene?.selection?.id);
    } else await loadWhole(trace, summary, view);
  } catch (error) {
    if (get().trace === trace) set({ error, playing: false });
    return;
  } finally {
    if (loading === trace) loading = null;
  }
  present();
}

async function loadWhole(trace: Trace, summary: Summary, view: View): Promise<void> {
  const span = await trace.load(summary, view.step);
  const step = baselineStep(view, summary);
  if (!baselineFor(trace, span, step)) {
    farBaseline = { trace, step, table: await trace.tableAt(summary, step) };
  }
}
