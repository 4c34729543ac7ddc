import type { OpTable, Snapshot } from "../graph/model";
import type { Counts, Decline, History, RuleSource, Step } from "./records";

/** All that the viewer reads of a trace. A plain graph is a trace without steps. */
export interface TraceSource {
  snapshot(step: number, signal?: AbortSignal): Promise<Snapshot>;
  /** Of the snapshot at `from`, only the surroundings of the steps up to `to`, and of one node. */
  excerpt?(from: number, to: number, near?: number): Promise<Snapshot>;
  /** Steps `offset + 1` to `offset + limit`. */
  steps(offset: number, limit: number): Promise<readonly Step[]>;
  /** The text form of the graph at a step. The offline page has none. */
  text?(step: number): Promise<string>;
  /** By a node's name, what the model's file calls its outputs. The offline page has none. */
  tensors?(): Promise<Readonly<Record<string, readonly string[]>>>;
  counts(): Promise<Counts>;
  declines(node: string): Promise<readonly Decline[]>;
  /** The steps at which a breakpoint stops, in order. Throws if it cannot be read. */
  hits(breakpoint: string): Promise<readonly number[]>;
  history(node: string): Promise<History>;
  rules(): Promise<Readonly<Record<string, RuleSource>>>;
  ops(): Promise<OpTable>;
}
