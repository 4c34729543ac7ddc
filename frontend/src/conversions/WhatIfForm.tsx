import { useQuery } from "@tanstack/react-query";
import { type FormEvent, useId, useMemo, useState } from "react";
import { passesQuery } from "../api/catalog";
import { isCompiled } from "../graph/conversions";
import { writeShape } from "../graph/shapeText";
import type { Scene } from "../state/scene";
import { ErrorNote } from "../ui/Alerts";
import { number } from "../ui/text";
import { AtcEditor } from "../work/AtcEditor";
import { type AtcValues, atcValuesOf } from "../work/atc";
import { ChoiceOption, type Option, usePipelines } from "../work/Choice";
import { useOpened } from "../work/opened";
import { parseSpecs } from "../work/passSpecs";
import {
  filled,
  type OptionInfo,
  useDeclared,
  useRunOptions,
  type Values,
} from "../work/runOptions";
import { SubmitButton } from "../work/SubmitButton";
import type { WhatIf } from "./requests";
import { tryWhatIf } from "./state";

const FORMATS = ["NC1HWC0", "FRACTAL_NZ", "FRACTAL_Z", "NDC1HWC0", "NCHW", "NHWC", "ND"];
const DTYPES = ["float16", "float32", "bfloat16", "int32", "int8"];
const MAX_INPUTS = 50;
const MAX_OFFERED = 100;

export function WhatIfForm({ scene, node }: { scene: Scene; node: string }) {
  const { run, graph } = useOpened();
  const pipelines = usePipelines();
  const had = useRunOptions(run).data;
  const [error, setError] = useState<unknown>(null);
  const [isStarting, setStarting] = useState(false);
  const inputs = useMemo(
    () => scene.nodes.filter(({ op, owner }) => op === "Data" && !owner).slice(0, MAX_INPUTS),
    [scene.nodes],
  );
  const isOwnRun = Boolean(run?.settings.passes.length);
  // A replanned graph keeps the dtypes that its compiler chose.
  const keepsDtypes = isOwnRun ? had?.reset : !graph || isCompiled(scene.nodes, graph.dialect);
  const declared = useDeclared("what-if").filter(
    ({ name }) => name !== "precision" || !keepsDtypes,
  );
  const pipeline = pipelines.find(({ name }) => name === (graph?.default_pipeline ?? "ge"));
  const specs = (isOwnRun ? run?.settings.passes : pipeline?.passes) ?? [];
  const passes = useSkippable(specs, { isReplan: !isOwnRun && Boolean(keepsDtypes), had });
  const [atc, setAtc] = useState<AtcValues | null>(null);
  const submit = async (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    setStarting(true);
    setError(null);
    try {
      await tryWhatIf(optionsOf(form, declared, scene.step, atc));
    } catch (failure) {
      setError(failure);
    }
    setStarting(false);
  };
  return (
    <form className="what-if" onSubmit={submit}>
      <NodeField nodes={scene.nodes} first={node || (scene.view.node ?? "")} />
      <Select name="format" label="Pin its format" options={FORMATS} />
      <Select name="dtype" label="Pin its dtype" options={DTYPES} />
      <Select name="supports" label="Pretend it supports" options={FORMATS.slice(0, 4)} />
      <hr />
      {declared.map((option) => (
        <Field key={option.name} option={option} />
      ))}
      <Select name="skip" label="Switch a pass off" options={passes} />
      {inputs.map(({ name, outputs }) => (
        <label key={name}>
          <span className="clip" title={name}>
            Shape of {name}
          </span>
          <input
            name={`shape ${name}`}
            className="mono"
            placeholder={writeShape(outputs?.[0]?.shape ?? [-1])}
          />
        </label>
      ))}
      {graph && (
        <details>
          <summary>Change the atc command</summary>
          <AtcEditor graphId={graph.id} value={atc ?? atcValuesOf(had ?? {})} onChange={setAtc} />
        </details>
      )}
      {run && scene.step > 0 && (
        <label className="whole">
          <input type="checkbox" name="fork" />
          {isOwnRun ? "Fork: keep the steps up to" : "Start from the graph at"} step{" "}
          {number(scene.step)}
        </label>
      )}
      {error ? <ErrorNote error={error} /> : null}
      <div className="actions">
        <SubmitButton isBusy={isStarting}>Run and compare</SubmitButton>
      </div>
    </form>
  );
}

interface Baseline {
  isReplan: boolean;
  had: Values | undefined;
}

/** The passes that the run to compare with has, less those that its other options need. */
function useSkippable(specs: readonly string[], { isReplan, had }: Baseline): string[] {
  const known = useQuery(passesQuery).data ?? [];
  const hasShapes = Object.keys(useOpened().run?.settings.shapes ?? {}).length > 0;
  const barred = [
    isReplan && "needs-source-ops",
    hasShapes && "infers-shapes",
    had?.optimize && "selects-kernels",
  ];
  const rolesOf = (name: string) => known.find((each) => each.name === name)?.roles ?? [];
  const names = new Set(parseSpecs(specs).map(({ name }) => name));
  return [...names].filter((name) => !rolesOf(name).some((role) => barred.includes(role)));
}

/** A what-if starts from the first graph, which has none of the nodes that a pass inserted. */
function NodeField({ nodes, first }: { nodes: Scene["nodes"]; first: string }) {
  const names = useMemo(
    () => nodes.filter((node) => !node.inserted_by && !node.constant).map(({ name }) => name),
    [nodes],
  );
  const isInserted = nodes.some(({ name, inserted_by }) => name === first && inserted_by);
  const [text, setText] = useState(isInserted ? "" : first);
  const list = useId();
  return (
    <label>
      Node
      <input
        name="node"
        list={list}
        value={text}
        placeholder="a node's name"
        onChange={({ target }) => setText(target.value)}
      />
      <datalist id={list}>
        {names
          .filter((name) => name.includes(text))
          .slice(0, MAX_OFFERED)
          .map((name) => (
            <option key={name} value={name} />
          ))}
      </datalist>
    </label>
  );
}

function Field({ option: { name, label, help, control, choices } }: { option: OptionInfo }) {
  if (control === "choice") return <Select name={name} label={label} options={choices} />;
  if (control === "switch") {
    return (
      <label className="whole" title={help}>
        <input type="checkbox" name={name} /> {label}
      </label>
    );
  }
  return (
    <label title={help}>
      {label}
      <input name={name} className="mono" placeholder="no change" />
    </label>
  );
}

interface SelectProps {
  name: string;
  label: string;
  options: readonly (string | Option)[];
}

function Select({ name, label, options }: SelectProps) {
  return (
    <label>
      {label}
      <select name={name} aria-label={label}>
        <option value="">no change</option>
        {options.map((option) =>
          typeof option === "string" ? (
            <option key={option}>{option}</option>
          ) : (
            <ChoiceOption key={option.name} {...option} />
          ),
        )}
      </select>
    </label>
  );
}

function optionsOf(
  form: FormData,
  declared: OptionInfo[],
  step: number,
  atc: AtcValues | null,
): WhatIf {
  const text = (name: string) => String(form.get(name) ?? "");
  const [node, supports] = [text("node").trim(), text("supports")];
  const pin = [text("format"), text("dtype")].filter(Boolean).join(":");
  if ((pin || supports) && !node) throw new Error("Name the node whose kernel is to change.");
  const shapeFields = [...form.keys()].filter((key) => key.startsWith("shape "));
  const shapes = filled(Object.fromEntries(shapeFields.map((key) => [key.slice(6), text(key)])));
  const options = {
    pins: pin ? { [node]: pin } : undefined,
    supports: supports ? { [node]: supports } : undefined,
    ...Object.fromEntries(
      declared.map(({ name, control }) => [
        name,
        (control === "switch" ? form.has(name) : text(name)) || undefined,
      ]),
    ),
    skip: text("skip") ? [text("skip")] : undefined,
    shapes: Object.keys(shapes).length > 0 ? shapes : undefined,
    fork_step: form.has("fork") ? step : undefined,
  };
  if (!atc && !Object.values(options).some(Boolean)) throw new Error("Choose something to change.");
  return { ...options, ...atc };
}
