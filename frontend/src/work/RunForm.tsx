import { type FormEvent, useState } from "react";
import type { GraphInfo, Schemas } from "../api/client";
import { addressOf, startRun } from "../api/work";
import { shortDtype } from "../graph/ports";
import { navigate } from "../state/address";
import { attempt } from "../ui/Alerts";
import { Menu } from "../ui/Menu";
import { Some } from "../ui/Section";
import { counted } from "../ui/text";
import { Choice, PRECISIONS, usePipelines, useTargets } from "./Choice";
import { Check, Options } from "./Options";
import { type Switches, switchesOf, wishesOf } from "./settings";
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
  const [switches, setSwitches] = useState<Switches>(() => switchesOf(settings));
  const wishes = wishesOf(settings);
  const wished = [...new Set([...Object.keys(wishes.pins), ...Object.keys(wishes.supports)])];
  const [keepsWishes, setKeepsWishes] = useState(true);
  const [isStarting, setStarting] = useState(false);
  const custom =
    settings && !settings.pipeline
      ? [{ name: CUSTOM, description: settings.passes.join(", ") }]
      : [];
  const submit = async (event: FormEvent) => {
    event.preventDefault();
    setStarting(true);
    const passes =
      pipeline === CUSTOM
        ? { passes: settings?.passes.filter((spec) => spec !== "reset") }
        : { pipeline };
    await attempt(async () => {
      const options = {
        ...passes,
        ...switches,
        ...(keepsWishes && wishes),
        target,
        precision,
        shapes: parseShapes(shapes),
        // With the seed, bounds and inputs that the run in view had.
        check_numerics: switches.check_numerics && (settings?.numerics ?? true),
      };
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
      <Options values={switches} onChange={setSwitches}>
        {wished.length > 0 && (
          <Check
            label={`Keep the pins on ${counted(wished.length, "node")}`}
            hint={wished.slice(0, 5).join(", ")}
            value={keepsWishes}
            onChange={setKeepsWishes}
          />
        )}
      </Options>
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
