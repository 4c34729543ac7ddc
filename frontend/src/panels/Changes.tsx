/** What differs between two versions of a node, field by field. */

import type { ReactNode } from "react";
import { type Input, type Node, type Port, type Ref, sameRef } from "../graph/model";
import { portText } from "../graph/ports";
import { nodeById, type Scene } from "../state/scene";
import { differingFields, sameValue } from "../trace/difference";
import { Some } from "../ui/Section";
import { rangesText, TensorLine } from "./Tensor";
import { Value } from "./Value";

interface Change {
  readonly what: string;
  readonly before: ReactNode;
  readonly after: ReactNode;
}

type Pair<T> = readonly [T | undefined, T | undefined];

function change<T>(what: string, pair: Pair<T>, show: (value: T) => ReactNode): Change {
  const [before, after] = pair.map((value) => value !== undefined && value !== null && show(value));
  return { what, before, after };
}

function pairsByKey<T>(a: object | undefined, b: object | undefined): [string, Pair<T>][] {
  const [before, after] = [a, b].map((values) => new Map<string, T>(Object.entries(values ?? {})));
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((key): [string, Pair<T>] => [key, [before.get(key), after.get(key)]])
    .filter(([, [was, now]]) => !sameValue(was, now));
}

function valueChanges(prefix: string, a: object | undefined, b: object | undefined): Change[] {
  return pairsByKey(a, b).map(([key, pair]) =>
    change(prefix + key, pair, (value) => <Value of={value} />),
  );
}

const line = (port: Port) => <TensorLine port={port} />;
const logicalSide = (port?: Port) =>
  port && { dtype: port.dtype, shape: port.shape, format: port.format };

function portChanges(what: string, [a, b]: Pair<Port>): Change[] {
  const changes: Change[] = [];
  if (!a || !b) return [change(what, [a, b], line)];
  if (!sameValue(logicalSide(a), logicalSide(b))) {
    changes.push(
      change(
        a.device || b.device ? `${what} logical` : what,
        [logicalSide(a), logicalSide(b)],
        line,
      ),
    );
  }
  if (!sameValue(a.device, b.device)) {
    // A kernel that takes the tensor just as it is would otherwise show as the same line twice.
    const isAlike = !a.device && portText(a) === portText(b);
    changes.push(change(`${what} device`, [isAlike ? undefined : a, b], line));
  }
  for (const key of ["shape_range", "value_range"] as const) {
    if (!sameValue(a[key], b[key]))
      changes.push(change(`${what} ${key.replace("_", " ")}`, [a[key], b[key]], rangesText));
  }
  return [...changes, ...valueChanges(`${what} `, a.attrs, b.attrs)];
}

function nodeChanges(scene: Scene, a: Node, b: Node): Change[] {
  const nameOf = (id: number) => nodeById(scene, id)?.name ?? `#${id}`;
  const sourceText = (source: Ref) => (
    <Value of={nameOf(source[0]) + (source[1] ? `:${source[1]}` : "")} />
  );
  return differingFields(a, b).flatMap((field): Change[] => {
    if (field === "attrs") return valueChanges("", a.attrs, b.attrs);
    if (field === "outputs") {
      return pairsByKey<Port>(a.outputs, b.outputs).flatMap(([index, pair]) =>
        portChanges(`out ${index}`, pair),
      );
    }
    if (field === "inputs") {
      return pairsByKey<Input>(a.inputs, b.inputs).flatMap(([index, [was, now]]) => [
        ...(sameRef(was?.source, now?.source)
          ? []
          : [
              change(
                `in ${index} from`,
                [was?.source ?? undefined, now?.source ?? undefined],
                sourceText,
              ),
            ]),
        ...portChanges(`in ${index}`, [was?.port, now?.port]),
      ]);
    }
    const [was, now] = [a, b].map((node) =>
      field === "after" ? node.after?.map(nameOf) : node[field],
    );
    return valueChanges("", { [field]: was }, { [field]: now });
  });
}

export function Changes({ scene, id }: { scene: Scene; id: number }) {
  const [before, after] = [scene.frame.before(id), scene.frame.after(id)];
  if (!before || !after) return null;
  return (
    <Some of={nodeChanges(scene, before, after)} first={8}>
      {(each) => (
        <div className="change">
          <span className="muted">{each.what}</span>
          {each.before && <del>{each.before}</del>}
          {each.after && <ins>{each.after}</ins>}
        </div>
      )}
    </Some>
  );
}
