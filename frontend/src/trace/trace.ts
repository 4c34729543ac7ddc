import type { OpTable, Snapshot } from "../graph/model";
import { excerptRangeAt, type Range, rangeAt, SPAN_LIMIT } from "./passes";
import type { Summary } from "./records";
import { type NodeTable, nodeTable, replay, undo } from "./replay";
import type { TraceSource } from "./source";
import { Span } from "./span";
import { StepCache } from "./stepCache";

const SPANS_KEPT = 5;
/** Further than this from any loaded graph, fetching a snapshot beats replaying steps. */
const REPLAY_LIMIT = 2 * SPAN_LIMIT;
/** How close to the end of a span the next one is loaded. */
const PREFETCH_MARGIN = 500;
/** A graph with more nodes takes long enough to load that a jump shows an excerpt first. */
const LARGE = 5000;

interface Loading {
  readonly span: Promise<Span>;
  readonly controller: AbortController;
}

let opened = 0;

function keyOf({ from, to }: Range): string {
  return `${from}-${to}`;
}

/** A trace as far as the page has read it. Graphs are rebuilt from the nearest loaded one. */
export class Trace {
  /** Tells the queries about this trace from those about another. */
  readonly id = ++opened;
  /** What the graph says of itself. This and `ops` are known once any step has been loaded. */
  header?: Omit<Snapshot, "nodes">;
  ops: OpTable = {};
  private readonly cache: StepCache;
  /** The one used last comes first. */
  private spans: Span[] = [];
  private readonly loading = new Map<string, Loading>();
  private excerpt?: Span;

  constructor(readonly source: TraceSource) {
    this.cache = new StepCache(source);
  }

  /** The span of a step, if it is loaded. */
  spanAt(step: number): Span | undefined {
    const span = this.spans.find((each) => each.holds(step));
    if (span) this.spans = [span, ...this.spans.filter((each) => each !== span)];
    return span;
  }

  async load(summary: Summary, step: number): Promise<Span> {
    const known = this.spanAt(step);
    if (known) return known;
    const range = rangeAt(summary, step);
    const key = keyOf(range);
    let loading = this.loading.get(key);
    if (!loading) {
      const controller = new AbortController();
      const span = this.build(summary, range, controller.signal);
      loading = { span: span.finally(() => this.loading.delete(key)), controller };
      this.loading.set(key, loading);
    }
    return loading.span;
  }

  /** Give up all that is still loading. */
  close(): void {
    for (const { controller } of this.loading.values()) controller.abort();
  }

  hasExcerpts({ passes }: Summary): boolean {
    return Boolean(this.source.excerpt) && passes.some(({ nodes }) => nodes > LARGE);
  }

  /** The excerpt that was loaded last, if it holds the step. */
  excerptAt(step: number): Span | undefined {
    return this.excerpt?.holds(step) ? this.excerpt : undefined;
  }

  /** Load the surroundings of a step and of the node `near`. Spans elsewhere stop loading. */
  async loadExcerpt(summary: Summary, step: number, near?: number): Promise<void> {
    const wanted = keyOf(rangeAt(summary, step));
    for (const [key, { controller }] of this.loading) if (key !== wanted) controller.abort();
    const { from, to } = excerptRangeAt(summary, step);
    const [table, steps] = await Promise.all([
      this.tableOf(this.source.excerpt?.(from, to, near) ?? this.source.snapshot(from)),
      this.source.steps(from, to - from),
    ]);
    this.excerpt = new Span(from, table, steps, true);
  }

  /** Load what a few more key presses would need. A failure shows when the user gets there. */
  prefetch(summary: Summary, span: Span, step: number): void {
    if (this.hasExcerpts(summary)) return;
    const wanted = [];
    if (span.to < summary.steps && span.to - step < PREFETCH_MARGIN) wanted.push(span.to + 1);
    if (span.to > 0 && step - span.from < PREFETCH_MARGIN) wanted.push(span.from);
    for (const each of wanted) this.load(summary, each).catch(() => {});
  }

  /** A fresh copy of the graph at a step. */
  async tableAt(summary: Summary, step: number, signal?: AbortSignal): Promise<NodeTable> {
    const nearestStep = (span: Span) => Math.min(Math.max(step, span.from), span.to);
    const distance = (span: Span) => Math.abs(nearestStep(span) - step);
    const [span] = this.spans.toSorted((a, b) => distance(a) - distance(b));
    if (!span || distance(span) > REPLAY_LIMIT)
      return this.tableOf(this.source.snapshot(step, signal));
    const known = nearestStep(span);
    const table = span.tableAt(known);
    if (known < step) replay(table, await this.cache.between(known, step, summary.steps));
    else undo(table, await this.cache.between(step, known, summary.steps));
    return table;
  }

  private async tableOf(snapshot: Promise<Snapshot>): Promise<NodeTable> {
    const [{ nodes, ...header }, ops] = await Promise.all([snapshot, this.source.ops()]);
    this.header = header;
    this.ops = ops;
    return nodeTable(nodes);
  }

  private async build(summary: Summary, { from, to }: Range, signal: AbortSignal): Promise<Span> {
    const [first, steps] = await Promise.all([
      this.tableAt(summary, from, signal),
      this.cache.between(from, to, summary.steps),
    ]);
    signal.throwIfAborted();
    const span = new Span(from, first, steps);
    this.spans = [span, ...this.spans].slice(0, SPANS_KEPT);
    return span;
  }
}
