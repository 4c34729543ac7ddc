import { type FormEvent, useMemo, useState } from "react";
import type { Scene } from "../state/scene";
import { ErrorNote } from "../ui/Alerts";
import { number } from "../ui/text";
import { PRECISIONS, usePipelines, useTargets } from "../work/Choice";
import { useOpened } from "../work/opened";
import { parseShapes, writeShape } from "../work/shapes";
import type { WhatIf } from "./requests";
import { tryWhatIf } from "./state";

const FORMATS = ["NC1HWC0", "FRACTAL_NZ", "FRACTAL_Z", "NDC1HWC0", "NCHW", "NHWC", "ND"];
const DTYPES = ["float16", "float32", "bfloat16", "int32", "int8"];
const MAX_INPUTS = 50;

export function WhatIfForm({ scene, node }: { scene: Scene; node: string }) {
  const { run, graph } = useOpened();
  const [pipelines, targets] = [usePipelines(), useTargets()];
  const [error, setError] = useState<unknown>(null);
  const [isStarting, setStarting] = useState(false);
  const inputs = useMemo(
    () => scene.nodes.filter(({ op, owner }) => op === "Data" && !owner).slice(0, MAX_INPUTS),
    [scene.nodes],
  );
  const isOwnRun = Boolean(run?.settings.passes.length);
  // A replanned graph keeps the dtypes that its compiler chose.
  const keepsDtypes = isOwnRun
    ? run?.settings.passes[0] === "reset"
    : !graph || graph.transdata > 0;
  const pipeline = pipelines.find(({ name }) => name === (graph?.default_pipeline ?? "ge"));
  const specs = (isOwnRun ? run?.settings.passes : pipeline?.passes) ?? [];
  const passes = new Set(specs.flatMap((spec) => spec.replace(/\{.*?\}/g, "").split("+")));
  const submit = async (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    setStarting(true);
    try {
      await tryWhatIf(optionsOf(form, scene.step));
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
      <Select name="target" label="Target" options={targets.map(({ name }) => name)} />
      {!keepsDtypes && (
        <Select name="precision" label="Precision" options={PRECISIONS.map(({ name }) => name)} />
      )}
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
      <label className="whole">
        <input type="checkbox" name="optimize" /> Choose the formats that move the fewest bytes
      </label>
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

function optionsOf(form: FormData, step: number): WhatIf {
  const text = (name: string) => String(form.get(name) ?? "");
  const [node, supports] = [text("node").trim(), text("supports")];
  const pin = text("dtype") ? `${text("format")}:${text("dtype")}` : text("format");
  if ((pin || supports) && !node) throw new Error("Name the node whose kernel is to change.");
  const shapeFields = [...form.keys()].filter((key) => key.startsWith("shape "));
  const shapes = parseShapes(
    Object.fromEntries(shapeFields.map((key) => [key.slice(6), text(key)])),
  );
  const options = {
    pins: pin ? { [node]: pin } : undefined,
    supports: supports ? { [node]: supports } : undefined,
    target: text("target") || undefined,
    precision: text("precision") || undefined,
    skip: text("skip") ? [text("skip")] : undefined,
    shapes: Object.keys(shapes).length > 0 ? shapes : undefined,
    optimize: form.has("optimize") || undefined,
    fork_step: form.has("fork") ? step : undefined,
  };
  if (!Object.values(options).some(Boolean)) throw new Error("Choose something to change.");
  return options;
}
