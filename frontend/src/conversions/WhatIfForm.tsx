import { type FormEvent, useMemo, useState } from "react";
import { isCompiled } from "../graph/conversions";
import { writeShape } from "../graph/shapeText";
import type { Scene } from "../state/scene";
import { ErrorNote } from "../ui/Alerts";
import { number } from "../ui/text";
import { usePipelines } from "../work/Choice";
import { useOpened } from "../work/opened";
import { parseSpecs } from "../work/passSpecs";
import { filled, type OptionInfo, useDeclared, useRunOptions } from "../work/runOptions";
import type { WhatIf } from "./requests";
import { tryWhatIf } from "./state";

const FORMATS = ["NC1HWC0", "FRACTAL_NZ", "FRACTAL_Z", "NDC1HWC0", "NCHW", "NHWC", "ND"];
const DTYPES = ["float16", "float32", "bfloat16", "int32", "int8"];
const MAX_INPUTS = 50;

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
  const passes = new Set(parseSpecs(specs).map(({ name }) => name));
  const submit = async (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    setStarting(true);
    try {
      await tryWhatIf(optionsOf(form, declared, scene.step));
    } catch (failure) {
      setError(failure);
    }
    setStarting(false);
  };
  return (
    <form className="what-if" onSubmit={submit}>
      <label>
        Node
        <input
          name="node"
          defaultValue={node || (scene.view.node ?? "")}
          placeholder="a node's name"
        />
      </label>
      <Select name="format" label="Pin its format" options={FORMATS} />
      <Select name="dtype" label="Pin its dtype" options={DTYPES} />
      <Select name="supports" label="Pretend it supports" options={FORMATS.slice(0, 4)} />
      <hr />
      {declared.map((option) => (
        <Field key={option.name} option={option} />
      ))}
      <Select name="skip" label="Switch a pass off" options={[...passes]} />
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
      {run && scene.step > 0 && (
        <label className="whole">
          <input type="checkbox" name="fork" />
          {isOwnRun ? "Fork: keep the steps up to" : "Start from the graph at"} step{" "}
          {number(scene.step)}
        </label>
      )}
      {error ? <ErrorNote error={error} /> : null}
      <div className="actions">
        <button type="submit" className="primary" disabled={isStarting}>
          Run and compare
        </button>
      </div>
    </form>
  );
}

function Field({ option: { name, label, help, control, choices } }: { option: OptionInfo }) {
  if (control === "choice")
    return <Select name={name} label={label} options={choices.map(({ name }) => name)} />;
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

function Select({ name, label, options }: { name: string; label: string; options: string[] }) {
  return (
    <label>
      {label}
      <select name={name} aria-label={label}>
        <option value="">no change</option>
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </label>
  );
}

function optionsOf(form: FormData, declared: OptionInfo[], step: number): WhatIf {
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
  if (!Object.values(options).some(Boolean)) throw new Error("Choose something to change.");
  return options;
}
