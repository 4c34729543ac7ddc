import type { Node } from "../graph/model";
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
  private idsByName?: Map<string, number[]>;
  private readersById?: Map<number, Set<number>>;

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

  editedIds(): Iterable<number> {
    return this.history.keys();
  }

  /** The nodes that bear a name at any step of the span. */
  idsNamed(name: string): readonly number[] {
    if (!this.idsByName) {
      this.idsByName = new Map();
      for (const node of this.everyVersion()) {
        const ids = this.idsByName.get(node.name);
        if (!ids) this.idsByName.set(node.name, [node.id]);
        else if (!ids.includes(node.id)) ids.push(node.id);
      }
    }
    return this.idsByName.get(name) ?? [];
  }

  /** The nodes that read a node at any step of the span. */
  readers(id: number): Iterable<number> {
    if (!this.readersById) {
      const index = new Map<number, Set<number>>();
      for (const node of this.everyVersion()) {
        for (const { source } of node.inputs ?? []) {
          if (source)
            index.set(source[0], (index.get(source[0]) ?? new Set<number>()).add(node.id));
        }
      }
      this.readersById = index;
    }
    return this.readersById.get(id) ?? [];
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
