import type { Input, Node } from "../graph/model";
import type { Delta, Lookup } from "../graph/view";
import type { Range } from "./passes";
import { editedId, type Step } from "./records";
import { applied, inGraphOrder, type NodeTable } from "./replay";

interface Version {
  readonly step: number;
  readonly node: Node | undefined;
}

/** By bisection: a node with 2,000 inputs may be edited by 2,000 steps of one pass. */
function latest(versions: readonly Version[], step: number): Version | undefined {
  let [low, high] = [0, versions.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (versions[middle].step <= step) low = middle + 1;
    else high = middle;
  }
  return versions[low - 1];
}

/**
 * The graph at every step of a range. The steps are replayed once, keeping each version of each
 * node, so that looking at another step costs nothing, however large the graph.
 */
export class Span implements Range {
  readonly to: number;
  /** The graph at `from`. */
  readonly nodes: readonly Node[];
  readonly deltas: readonly Delta[];
  readonly hasSubgraphs: boolean;
  private readonly history = new Map<number, Version[]>();
  /** A name nearly always has one id, which is then stored without a list. */
  private idsByName?: Map<string, number | number[]>;
  private readonly readersById = new Map<number, Set<number>>();

  constructor(
    readonly from: number,
    private readonly first: NodeTable,
    readonly steps: readonly Step[],
    /** Whether it holds only the surroundings of its steps. Its nodes then read some that it lacks. */
    readonly isExcerpt = false,
  ) {
    this.to = from + steps.length;
    this.nodes = inGraphOrder(first);
    this.deltas = steps.map((step) => this.record(step));
    this.hasSubgraphs = this.everyVersion().some((node) => node.subgraphs?.length);
  }

  /** Whether the span can show this step and what it did. */
  holds(step: number): boolean {
    return step === 0 ? this.to === 0 : this.from < step && step <= this.to;
  }

  step(index: number): Step | undefined {
    return this.steps[index - this.from - 1];
  }

  at(step: number): Lookup {
    return (id) => {
      const versions = this.history.get(id);
      const version = versions && latest(versions, step);
      return version ? version.node : this.first.get(id);
    };
  }

  /** A fresh copy of the whole graph at a step. */
  tableAt(step: number): NodeTable {
    const [table, lookup] = [new Map(this.first), this.at(step)];
    for (const id of this.history.keys()) {
      const node = lookup(id);
      if (node) table.set(id, node);
      else table.delete(id);
    }
    return table;
  }

  /** The graph at a step, in graph order. It is far cheaper than `tableAt`. */
  nodesAt(step: number): readonly Node[] {
    if (step === this.from) return this.nodes;
    const kept = this.nodes.filter(({ id }) => !this.history.has(id));
    const edited = [...this.history.keys()].flatMap((id) => this.at(step)(id) ?? []);
    return kept.concat(edited).sort((a, b) => a.id - b.id);
  }

  editedIds(): Iterable<number> {
    return this.history.keys();
  }

  /** The nodes that bear a name at any step of the span. */
  idsNamed(name: string): readonly number[] {
    if (!this.idsByName) {
      this.idsByName = new Map();
      for (const { id, name } of this.everyVersion()) {
        const known = this.idsByName.get(name);
        if (known === undefined) this.idsByName.set(name, id);
        else if (known !== id) this.idsByName.set(name, [...new Set([known, id].flat())]);
      }
    }
    return [this.idsByName.get(name) ?? []].flat();
  }

  /** The nodes that read a node at any step of the span. One walk costs far less than an index. */
  readers(id: number): Iterable<number> {
    let readers = this.readersById.get(id);
    if (!readers) {
      const isEdge = ({ source }: Input) => source?.[0] === id;
      const versions = this.everyVersion().filter((node) => node.inputs?.some(isEdge));
      readers = new Set(versions.map((node) => node.id));
      this.readersById.set(id, readers);
    }
    return readers;
  }

  private everyVersion(): Node[] {
    return this.nodes.concat(this.deltas.flatMap((delta) => delta.put));
  }

  private record(step: Step): Delta {
    const delta = { put: [] as Node[], removed: [] as number[] };
    const current = this.at(step.index);
    for (const edit of step.edits) {
      const id = editedId(edit);
      const node = applied(edit, current(id));
      if (node) delta.put.push(node);
      else delta.removed.push(id);
      const versions = this.history.get(id) ?? [];
      versions.push({ step: step.index, node });
      this.history.set(id, versions);
    }
    return delta;
  }
}
