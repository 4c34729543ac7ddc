import { useQuery } from "@tanstack/react-query";
import { type FormEvent, useState } from "react";
import { targetsQuery } from "../api/catalog";
import type { GraphInfo, RunInfo } from "../api/client";
import { addressOf, startRun } from "../api/work";
import { shortDtype } from "../graph/ports";
import { writeShape } from "../graph/shapeText";
import { navigate } from "../state/address";
import { attempt, ErrorNote } from "../ui/Alerts";
import { Menu } from "../ui/Menu";
import { Some } from "../ui/Section";
import { AtcButton } from "./AtcButton";
import { Choice, usePipelines } from "./Choice";
import { FixButton } from "./FixButton";
import { firstChip, rememberChip } from "./lastChip";
import { Options } from "./Options";
import { filled, useRunOptions, type Values } from "./runOptions";
import { SubmitButton } from "./SubmitButton";

const CUSTOM = "custom";

/** Starts from the options of the run in view, or else from the graph's defaults. */
export function RunForm({ graph, run }: { graph: GraphInfo; run: RunInfo | null }) {
  const { data, error, isLoading } = useRunOptions(run);
  const targets = useQuery(targetsQuery);
  if (error) return <ErrorNote error={error} />;
  const defaults = {
    pipeline: graph.default_pipeline,
    target: firstChip(graph, targets.data ?? []),
  };
  return isLoading || targets.isLoading ? null : <Form graph={graph} first={data ?? defaults} />;
}

function Form({ graph, first }: { graph: GraphInfo; first: Values }) {
  const pipelines = usePipelines();
  const [values, setValues] = useState(first);
  const [isStarting, setStarting] = useState(false);
  const [hasPicked, setPicked] = useState(false);
  const change = (changes: Values) => setValues({ ...values, ...changes });
  const pick = (changes: Values) => {
    if (changes.precision) setPicked(true);
    change(changes);
  };
  const usual = pipelines.find(({ name }) => name === values.pipeline)?.precision;
  const precision = values.precision ?? usual;
  const isPrecisionChosen =
    hasPicked || precision !== usual || String(values.atc).includes("--precision_mode");
  const custom = first.passes ? [{ name: CUSTOM, description: String(first.passes) }] : [];
  const choosePipeline = (name: string) =>
    change({
      pipeline: name === CUSTOM ? undefined : name,
      passes: name === CUSTOM ? first.passes : undefined,
      // These belong to the pipeline that was chosen before.
      skip: undefined,
      before: undefined,
      after: undefined,
      precision: isPrecisionChosen ? values.precision : undefined,
    });
  const options = { ...values, shapes: filled(values.shapes ?? {}) };
  const submit = async (event: FormEvent) => {
    event.preventDefault();
    setStarting(true);
    await attempt(async () => {
      const run = await startRun(graph.id, options);
      rememberChip(run.settings.target);
      navigate(addressOf(run));
    });
    setStarting(false);
  };
  return (
    <form className="run-form" aria-label="Run passes" onSubmit={submit}>
      <Choice
        label="Pipeline"
        options={[...pipelines, ...custom]}
        value={values.pipeline ?? CUSTOM}
        onChange={choosePipeline}
      />
      <Options form="run" values={{ ...values, precision }} onChange={pick}>
        <AtcButton graphId={graph.id} values={values} onChange={pick} />
        {graph.inputs.length > 0 && (
          <Shapes
            inputs={graph.inputs}
            texts={values.shapes ?? {}}
            onChange={(shapes) => change({ shapes })}
          />
        )}
      </Options>
      <SubmitButton isBusy={isStarting}>Run</SubmitButton>
      {graph.dialect === "onnx" && <FixButton graph={graph} values={options} />}
    </form>
  );
}

type ShapeTexts = NonNullable<Values["shapes"]>;

interface ShapesProps {
  inputs: GraphInfo["inputs"];
  texts: ShapeTexts;
  onChange(texts: ShapeTexts): void;
}

function Shapes({ inputs, texts, onChange }: ShapesProps) {
  const given = Object.keys(filled(texts)).length;
  const isDynamic = inputs.some(({ shape }) => !shape || shape.some((dim) => dim < 0));
  const badge =
    given > 0 ? (
      <span className="badge">{given}</span>
    ) : (
      isDynamic && <span className="tag warn">?</span>
    );
  return (
    <Menu
      title={isDynamic ? "Input shapes; the file leaves some dims open" : "Input shapes"}
      label={<>Shapes {badge}</>}
    >
      <div className="shapes">
        <Some of={inputs}>
          {({ name, dtype, shape }) => (
            <label>
              <span className="clip" title={name}>
                {name}
              </span>
              <span className="muted">{shortDtype(dtype)}</span>
              <input
                className="mono"
                aria-label={`Shape of ${name}`}
                placeholder={shape && shape[0] !== -2 ? writeShape(shape) : "not known"}
                value={Object.hasOwn(texts, name) ? String(texts[name]) : ""}
                onChange={({ target }) => onChange({ ...texts, [name]: target.value })}
              />
            </label>
          )}
        </Some>
        <p className="muted">
          An empty field keeps the file's shape. <code>?</code> is a dynamic dim.
        </p>
      </div>
    </Menu>
  );
}
