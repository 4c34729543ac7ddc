/**
 * Finding nodes. A query is words that must all match. `op:conv` looks at one field only, and a
 * word in quotes must be the whole value.
 */

import type { Node, Port } from "../graph/model";
import { isBlank, logicalFormat, shortDtype } from "../graph/ports";
import { scopeOf } from "../graph/scopes";
import type { Step } from "./records";

/** By a node's name, the names that the model gives to its outputs. */
export type TensorNames = ReadonlyMap<string, readonly string[]>;

function portsOf(node: Node): Port[] {
  const ports = [...(node.inputs ?? []).map((input) => input.port), ...(node.outputs ?? [])];
  return ports.filter((port) => !isBlank(port));
}

function dtypeSpellings(port: Port): string[] {
  const dtype = port.device?.dtype ?? port.dtype;
  return dtype ? [dtype, shortDtype(dtype), dtype.replace(/^float/, "fp")] : [];
}

/** The names of a node's outputs or, for the node that ends a graph, of the graph's. */
export function tensorsOf(node: Node, tensors?: TensorNames): string[] {
  const ofModel = [node.name, ...(node.original_names ?? [])].map((name) => tensors?.get(name));
  const ofPorts = (node.outputs ?? []).map((port) => port.attrs?.name);
  return [node.attrs?.names, ...ofModel, ...ofPorts]
    .flat()
    .filter((name) => typeof name === "string");
}

const FIELDS = new Map<string, (node: Node, tensors?: TensorNames) => readonly string[]>([
  ["name", (node) => [node.name, ...(node.original_names ?? [])]],
  ["op", (node) => [node.op]],
  ["tensor", tensorsOf],
  ["scope", (node) => [scopeOf(node)]],
  ["format", (node) => portsOf(node).map((port) => port.device?.format ?? logicalFormat(port))],
  ["dtype", (node) => portsOf(node).flatMap(dtypeSpellings)],
]);

export const SEARCH_FIELDS = [...FIELDS.keys()];

const TERM = /(?:\w+:)?"[^"]*"|\S+/g;

function test(term: string, tensors?: TensorNames): (node: Node) => boolean {
  const [, prefix, rest] = /^(?:(\w+):)?(.*)$/s.exec(term) ?? [];
  const fields = [...FIELDS].filter(([field]) => !FIELDS.has(prefix) || field === prefix);
  const word = FIELDS.has(prefix) ? rest : term;
  const whole = /^"(.*)"$/s.exec(word)?.[1];
  const fits = (field: string, value: string) => {
    if (whole !== undefined) return value === whole;
    // Or "float16" would find bfloat16, and "int8" uint8.
    return field === "dtype" ? value.startsWith(word) : value.includes(word);
  };
  return (node) =>
    fields.some(([field, valuesOf]) =>
      valuesOf(node, tensors).some((value) => fits(field, value.toLowerCase())),
    );
}

/** The best matches come first: the very name, tensor or op, then a part of the name. */
export function search(nodes: readonly Node[], query: string, tensors?: TensorNames): Node[] {
  const text = query.trim().toLowerCase();
  if (!text) return [];
  const tests = (text.match(TERM) ?? []).map((term) => test(term, tensors));
  const isText = (name: string) => name.toLowerCase() === text;
  const ranks: Node[][] = [[], [], [], [], []];
  for (const node of nodes) {
    if (isText(node.name)) ranks[0].push(node);
    else if (!tests.every((each) => each(node))) continue;
    else if (tensorsOf(node, tensors).some(isText)) ranks[1].push(node);
    else if (node.op.toLowerCase() === text.replace(/^op:/, "")) ranks[2].push(node);
    else ranks[node.name.toLowerCase().includes(text) ? 3 : 4].push(node);
  }
  return ranks.flat();
}

/** The nodes that come or go in these steps, each with a step that shows it. */
export function passingNodes(steps: readonly Pick<Step, "index" | "edits">[]): Map<Node, number> {
  const seen = new Set<string>();
  const found = new Map<Node, number>();
  for (const { index, edits } of steps) {
    for (const edit of edits) {
      if (edit.kind === "change") continue;
      const key = `${edit.node.id} ${edit.node.name}`;
      if (!seen.has(key)) found.set(edit.node, edit.kind === "add" ? index : index - 1);
      seen.add(key);
    }
  }
  return found;
}
