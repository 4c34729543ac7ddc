/** Finding nodes. A query is words that must all match; `op:conv` looks at one field only. */

import type { Node, Port } from "../graph/model";
import { isBlank, logicalFormat, shortDtype } from "../graph/ports";
import { scopeOf } from "../graph/scopes";

function portsOf(node: Node): Port[] {
  const ports = [...(node.inputs ?? []).map((input) => input.port), ...(node.outputs ?? [])];
  return ports.filter((port) => !isBlank(port));
}

function dtypeSpellings(port: Port): string[] {
  const dtype = port.device?.dtype ?? port.dtype;
  return dtype ? [dtype, shortDtype(dtype), dtype.replace(/^float/, "fp")] : [];
}

type Matcher = (node: Node, word: string) => boolean;

const contains = (text: string, word: string) => text.toLowerCase().includes(word);

const FIELDS = new Map<string, Matcher>(
  Object.entries<Matcher>({
    name: (node, word) =>
      [node.name, ...(node.original_names ?? [])].some((n) => contains(n, word)),
    op: (node, word) => contains(node.op, word),
    scope: (node, word) => contains(scopeOf(node), word),
    format: (node, word) =>
      portsOf(node).some((port) =>
        (port.device?.format ?? logicalFormat(port)).toLowerCase().startsWith(word),
      ),
    dtype: (node, word) =>
      portsOf(node).some((port) => dtypeSpellings(port).some((name) => name.startsWith(word))),
  }),
);

export const SEARCH_FIELDS = [...FIELDS.keys()];

function test(term: string): (node: Node) => boolean {
  const [field, ...rest] = term.split(":");
  const matcher = rest.length > 0 && FIELDS.get(field);
  if (matcher) return (node) => matcher(node, rest.join(":"));
  const matchers = [...FIELDS.values()];
  return (node) => matchers.some((each) => each(node, term));
}

/** The best matches come first: the very name, the very op, then a part of the name. */
export function search(nodes: readonly Node[], query: string): Node[] {
  const text = query.trim().toLowerCase();
  if (!text) return [];
  const tests = text.split(/\s+/).map(test);
  const ranks: Node[][] = [[], [], [], []];
  for (const node of nodes) {
    const name = node.name.toLowerCase();
    if (name === text) ranks[0].push(node);
    else if (!tests.every((each) => each(node))) continue;
    else if (node.op.toLowerCase() === text.replace(/^op:/, "")) ranks[1].push(node);
    else ranks[name.includes(text) ? 2 : 3].push(node);
  }
  return ranks.flat();
}
