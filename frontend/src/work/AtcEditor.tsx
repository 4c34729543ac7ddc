import type { Schemas } from "../api/client";
import { attempt, ErrorNote } from "../ui/Alerts";
import { type AtcValues, useAtcReading } from "./atc";
import "./atc.css";

interface Props {
  graphId: string;
  value: AtcValues;
  onChange(value: AtcValues): void;
}

const EXAMPLE = 'atc --model=m.onnx --soc_version=Ascend310P3 --input_shape="x:1,3,224,224"';

/** A box for an atc command, with what was understood of it and a field for each of its files. */
export function AtcEditor({ graphId, value, onChange }: Props) {
  const { reading, error } = useAtcReading(graphId, value);
  const { flags = [], missing_files = [], gears = [], shapes = {} } = reading ?? {};
  const upload = async (name: string, file: File) =>
    onChange({ ...value, atc_files: { ...value.atc_files, [name]: await file.text() } });
  const facts = [
    reading?.target && `target ${reading.target}`,
    reading?.precision && `precision ${reading.precision}`,
    ...Object.entries(shapes).map(([name, shape]) => `${name} of shape ${shape}`),
  ].filter(Boolean);
  return (
    <div className="atc">
      <textarea
        className="mono"
        aria-label="atc command"
        rows={6}
        spellCheck={false}
        placeholder={EXAMPLE}
        value={value.atc}
        onChange={({ target }) => onChange({ ...value, atc: target.value, gear: undefined })}
      />
      <ul aria-label="Flags">
        {flags.map((flag) => (
          <li key={flag.name}>
            <code className="clip" title={flag.value}>
              --{flag.name}={flag.value}
            </code>
            {flag.is_file && (
              <input
                type="file"
                aria-label={`Upload ${flag.value}`}
                onChange={({ target: { files } }) =>
                  attempt(() => files?.[0] && upload(flag.value, files[0]))
                }
              />
            )}
            <Effect flag={flag} isMissing={flag.is_file && missing_files.includes(flag.value)} />
          </li>
        ))}
      </ul>
      {gears.length > 0 && (
        <label>
          Gear to plan
          <select
            value={value.gear ?? ""}
            onChange={({ target }) => onChange({ ...value, gear: target.value })}
          >
            <option value="">the largest</option>
            {gears.map((gear) => (
              <option key={gear}>{gear}</option>
            ))}
          </select>
        </label>
      )}
      {error ? <ErrorNote error={error} /> : null}
      {!error && facts.length > 0 && <p role="status">Read as {facts.join("; ")}.</p>}
    </div>
  );
}

function Effect({ flag, isMissing }: { flag: Schemas["AtcFlag"]; isMissing: boolean }) {
  if (isMissing) return <span className="tag bad">file needed</span>;
  if (flag.effect === "not-modelled") return <span className="tag warn">not modelled</span>;
  if (flag.effect === "no-effect") return <span className="tag">no effect</span>;
  return <span className="tag good">used</span>;
}
