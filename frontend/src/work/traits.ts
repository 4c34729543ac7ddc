/** What sets a run apart from the other runs of its graph. */

import type { RunInfo, Schemas } from "../api/client";
import { writeShape } from "../graph/shapeText";
import { counted, number } from "../ui/text";

type Settings = RunInfo["settings"];
type Pipeline = Pick<Schemas["Pipeline"], "name" | "passes">;
type Run = Pick<RunInfo, "id" | "parent" | "settings">;

const PASSES_NAMED = 3;

/** The items of `all` that `others` lacks. A repeated item counts each time. */
function minus(all: readonly string[], others: readonly string[]): string[] {
  const left = [...others];
  return all.filter((item) => !(left.includes(item) && left.splice(left.indexOf(item), 1)));
}

function passChanges(passes: readonly string[], base: readonly string[]): string[] {
  const added = minus(passes, base);
  const nameOf = (spec: string) => spec.split("{")[0];
  const dropped = minus(minus(base, passes).map(nameOf), added.map(nameOf));
  const changes = [
    ...added.map((pass) => `with ${pass}`),
    ...dropped.map((pass) => `without ${pass}`),
  ];
  const isReordered = changes.length === 0 && String(passes) !== String(base);
  return isReordered ? ["passes reordered"] : [...new Set(changes)];
}

/** The pipeline and what was changed in it. A list of passes goes by the nearest pipeline. */
function passTraits({ pipeline, passes }: Settings, pipelines: readonly Pipeline[]): string[] {
  const [nearest] = pipelines
    .filter(({ name }) => !pipeline || name === pipeline)
    .map((each) => [each.name, ...passChanges(passes, each.passes)])
    .sort((a, b) => a.length - b.length);
  if (pipeline || nearest?.length < passes.length / 2) return nearest ?? [pipeline];
  return [
    passes.length > PASSES_NAMED ? counted(passes.length, "pass", "passes") : passes.join(", "),
  ];
}

function overrides({ shapes, pins, supports, atc, numerics, verify_each, fork }: Settings) {
  return [
    ...Object.entries(shapes).map(([name, shape]) => `${name} ${writeShape(shape)}`),
    ...Object.entries(pins).map(
      ([name, { format, dtype }]) => `${name} pinned to ${[format, dtype].join(" ").trim()}`,
    ),
    ...Object.entries(supports).map(([name, format]) => `${name} supports ${format}`),
    ...(atc.words ?? []),
    ...(atc.gear ? [`gear ${atc.gear}`] : []),
    ...(numerics ? ["numerics checked"] : []),
    ...(verify_each ? ["each step verified"] : []),
    ...(fork ? [`forked at step ${number(fork.step)}`] : []),
  ];
}

function whatIf(now: Settings, was: Settings): string[] {
  const [added, dropped] = [
    minus(overrides(now), overrides(was)),
    minus(overrides(was), overrides(now)),
  ];
  const subject = (trait: string) => trait.split(/[ =]/)[0];
  const changed = (key: "pipeline" | "target" | "precision") =>
    now[key] && now[key] !== was[key] ? [now[key]] : [];
  const files = Object.entries(now.atc.files ?? {});
  return [
    ...(changed("pipeline").length > 0 ? changed("pipeline") : passChanges(now.passes, was.passes)),
    ...changed("target"),
    ...changed("precision"),
    ...added,
    ...files.flatMap(([name, text]) =>
      (was.atc.files?.[name] ?? text) === text ? [] : `another ${name}`,
    ),
    ...dropped.flatMap((old) => (added.map(subject).includes(subject(old)) ? [] : `no ${old}`)),
  ];
}

/** A what-if is told by its change. Any other run leaves what all runs have for the end. */
export function describeRun(run: Run, all: readonly Run[], pipelines: readonly Pipeline[]): string {
  const { settings } = run;
  const parent = all.find(({ id }) => id === run.parent);
  if (parent) return `what if: ${whatIf(settings, parent.settings).join(" · ") || "no change"}`;
  const [passes, ...changes] = passTraits(settings, pipelines);
  const own = overrides(settings);
  const lists = own.length > 0 ? all.map((each) => overrides(each.settings)) : [];
  const shared = own.filter((trait) => lists.every((list) => list.includes(trait)));
  const { target, precision } = settings;
  return [passes, target, precision, ...changes, ...minus(own, shared), ...shared].join(" · ");
}
