import { type FormEvent, useState } from "react";
import type { GraphInfo, Schemas } from "../api/client";
import { addressOf, startRun } from "../api/work";
import { shortDtype } from "../graph/ports";
import { navigate } from "../state/address";
import { attempt } from "../ui/Alerts";
import { Menu } from "../ui/Menu";
import { Some } from "../ui/Section";
import { Choice, PRECISIONS, usePipelines, useTargets } from "./Choice";
import { parseShapes, writeShape } from "./shapes";

const CUSTOM = "custom";

interface Props {
  graph: GraphInfo;
  /** Those of the run in view, to start from. */
  settings?: Schemas["Settings"];
}

export function RunForm({ graph, settings }: Props) {
  const [pipelines, targets] = [usePipelines(), useTargets()];
  const [pipeline, setPipeline] = useState(
    settings ? (settings.pipeline ?? CUSTOM) : graph.default_pipeline,
  );
  const [target, setTarget] = useState(settings?.target ?? graph.default_target);
  const [precision, setPrecision] = useState<string | undefined>(settings?.precision);
  const [shapes, setShapes] = useState(() =>
    Object.fromEntries(
      Object.entries(settings?.shapes ?? {}).map(([name, shape]) => [name, writeShape(shape)]),
    ),
  );
  const [isStarting, setStarting] = useState(false);
  const custom =
    settings && !settings.pipeline
      ? [{ name: CUSTOM, description: settings.passes.join(", ") }]
      : [];
  const submit = async (event: FormEvent) => {
    event.preventDefault();
    setStarting(true);
    const passes = pipeline === CUSTOM ? { passes: settings?.passes } : { pipeline };
    await attempt(async () => {
      const options = { ...passes, target, precision, shapes: parseShapes(shapes) };
      navigate(addressOf(await startRun(graph.id, options)));
    });
    setStarting(false);
  };
  return (
    <form className="run-form" aria-label="Run passes" onSubmit={submit}>
      <Choice
        label="Pipeline"
        options={[...pipelines, ...custom]}
        value={pipeline}
        onChange={(name) => {
          setPipeline(name);
          if (precision === settings?.precision) setPrecision(undefined);
        }}
      />
      <Choice label="Target" options={targets} value={target} onChange={setTarget} />
      <Choice
        label="Precision"
        options={PRECISIONS}
        value={
          precision ?? pipelines.find(({ name }) => name === pipeline)?.precision ?? "allow-fp16"
        }
        onChange={setPrecision}
      />
      {graph.inputs.length > 0 && (
        <Shapes inputs={graph.inputs} texts={shapes} onChange={setShapes} />
      )}
      <button type="submit" className="primary" disabled={isStarting}>
        Run
      </button>
    </form>
  );
}

interface ShapesProps {
  inputs: GraphInfo["inputs"];
  texts: Record<string, string>;
  onChange(texts: Record<string, string>): void;
}

function Shapes({ inputs, texts, onChange }: ShapesProps) {
  const given = Object.values(texts).filter((text) => text.trim()).length;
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
                value={Object.hasOwn(texts, name) ? texts[name] : ""}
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
