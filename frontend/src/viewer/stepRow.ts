/** What a row of the step list says. */

import { isTransData } from "../graph/conversions";
import type { Node } from "../graph/model";
import { physical, shortDtype } from "../graph/ports";
import type { Step } from "../trace/records";
import { groupBy } from "../ui/groupBy";

export interface StepRow {
  /** Ops, such as "2 Cast" or "Conv, Relu". */
  readonly added: string;
  readonly removed: string;
  /** A node that was added, or else removed, or else changed. */
  readonly name: string;
  /** For a step that only adds nodes, the node that they were added for. */
  readonly site: string | undefined;
  /** What a new conversion gives. */
  readonly outcome: string | undefined;
}

const OPS_NAMED = 3;

/** Weights come and go with their readers, so they count only when they are alone. */
function nodesOf({ edits }: Pick<Step, "edits">, kind: "add" | "remove"): Node[] {
  const nodes = edits.flatMap((edit) => (edit.kind === kind ? [edit.node] : []));
  const kernels = nodes.filter((node) => !node.constant);
  return kernels.length > 0 ? kernels : nodes;
}

function opsOf(nodes: readonly Node[]): string {
  const ops = [...groupBy(nodes, ({ op }) => op)].map(([op, { length }]) =>
    length > 1 ? `${length} ${op}` : op,
  );
  return ops.slice(0, OPS_NAMED).join(", ") + (ops.length > OPS_NAMED ? ", …" : "");
}

function outcomeOf(node: Node | undefined): string | undefined {
  const side = node?.outputs?.[0] && physical(node.outputs[0]);
  if (node?.op === "Cast") return shortDtype(side?.dtype);
  return node && isTransData(node.op) ? side?.format : undefined;
}

export function stepRowOf(step: Pick<Step, "edits" | "node" | "changed">): StepRow {
  const [added, removed] = [nodesOf(step, "add"), nodesOf(step, "remove")];
  const named = added.length > 0 ? added : removed;
  const node = named.find(({ name }) => name === step.node) ?? named[0];
  return {
    added: opsOf(added),
    removed: opsOf(removed),
    name: node?.name ?? step.node ?? step.changed[0] ?? "",
    site: (removed.length === 0 && node && node.name !== step.node && step.node) || undefined,
    outcome: added.length === 1 ? outcomeOf(node) : undefined,
  };
}
