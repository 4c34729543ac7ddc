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

/** A test of one value. A search makes no lists of values, since there may be a million nodes. */
type Fits = (value: string) => boolean;

function somePort({ inputs, outputs }: Node, test: (port: Port) => boolean): boolean {
  for (const { port } of inputs ?? []) if (test(port)) return true;
  return outputs?.some(test) ?? false;
}

function someTensor(node: Node, tensors: TensorNames | undefined, fits: Fits): boolean {
  const own = node.attrs?.names;
  if (own && [own].flat().some((name) => typeof name === "string" && fits(name))) return true;
  if (tensors?.get(node.name)?.some(fits)) return true;
  for (const name of node.original_names ?? []) if (tensors?.get(name)?.some(fits)) return true;
  for (const { attrs } of node.outputs ?? []) {
    if (typeof attrs?.name === "string" && fits(attrs.name)) return true;
  }
  return false;
}

/** The names of a node's outputs or, for the node that ends a graph, of the graph's. */
export function tensorsOf(node: Node, tensors?: TensorNames): string[] {
  const names: string[] = [];
  someTensor(node, tensors, (name) => {
    names.push(name);
    return false;
  });
  return names;
}

/** For a field that has few different values. */
function remembering(fits: Fits): Fits {
  const known = new Map<string, boolean>();
  return (value) => known.get(value) ?? (known.set(value, fits(value)).get(value) as boolean);
}

/** For each field, how to make the test of a node from the test of a value. */
const FIELDS = new Map<string, (fits: Fits, tensors?: TensorNames) => (node: Node) => boolean>([
  ["name", (fits) => (node) => fits(node.name) || Boolean(node.original_names?.some(fits))],
  ["op", (fits) => (node) => fits(node.op)],
  ["tensor", (fits, tensors) => (node) => someTensor(node, tensors, fits)],
  ["scope", (fits) => (node) => fits(scopeOf(node))],
  ["format", (fits) => onPorts((port) => port.device?.format ?? logicalFormat(port), fits)],
  ["dtype", (fits) => onPorts((port) => port.device?.dtype ?? port.dtype, inAnySpelling(fits))],
]);

function onPorts(read: (port: Port) => string | null | undefined, fits: Fits) {
  const fitsValue = remembering(fits);
  const fitsPort = (port: Port) => {
    const value = !isBlank(port) && read(port);
    return value ? fitsValue(value) : false;
  };
  return (node: Node) => somePort(node, fitsPort);
}

function inAnySpelling(fits: Fits): Fits {
  return (dtype) => [dtype, shortDtype(dtype), dtype.replace(/^float/, "fp")].some(fits);
}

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
  const tests = fields.map(([field, testOf]) =>
    testOf((value) => fits(field, value.toLowerCase()), tensors),
  );
  return (node) => tests.some((each) => each(node));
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
    else if (someTensor(node, tensors, isText)) ranks[1].push(node);
    else if (node.op.toLowerCase() === text.replace(/^op:/, "")) ranks[2].push(node);
    else ranks[node.name.toLowerCase().includes(text) ? 3 : 4].push(node);
  }
  return ([] as Node[]).concat(...ranks);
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
