import { goToNode } from "../state/viewer";
import { BeforeAndAfter } from "../ui/BeforeAndAfter";
import { download } from "../ui/download";
import { Section, Some } from "../ui/Section";
import { counted, number } from "../ui/text";
import type { Wire } from "../wire/schemas";
import { errorText } from "./report";

type Found = Wire<"Fp32Search">;
type Accuracy = Found["after"];

const MEASURES: Record<string, (plan: Accuracy) => string> = {
  Error: ({ error }) => (error === null ? "NaN or inf" : errorText(error)),
  "Cosine similarity": ({ cosine }) => cosine?.toFixed(7) ?? "none",
  "fp16 headroom": ({ headroom }) => (headroom ? `${headroom.toFixed(1)}×` : "none"),
  Casts: ({ casts }) => number(casts),
  "Bytes converted": ({ runtime_bytes, dynamic }) =>
    dynamic > 0 ? "not known" : number(runtime_bytes),
};

function verdict({ is_met, kept, bound }: Found): string {
  const nodes = counted(kept.length, "node");
  if (!is_met) {
    const best = kept.length > 0 ? `The best one has ${nodes}.` : "None lowers the error much.";
    return `No list that was tried brings every output within ${bound}. ${best}`;
  }
  if (kept.length === 0) return `Every output is already within ${bound}.`;
  return `With ${nodes} in fp32, every output is within ${bound}.`;
}

export function Fp32Result({ found }: { found: Found }) {
  const { before, after, kept, samples } = found;
  const save = () => download(new Blob([found.keep_dtype]), "keep_dtype.cfg");
  return (
    <Section title="Kept in fp32">
      <p className={found.is_met ? "" : "warn"}>
        {verdict(found)} {samples > 0 && `Measured on ${counted(samples, "sample")}.`}
      </p>
      <BeforeAndAfter
        label="The effect of the list"
        rows={Object.entries(MEASURES).map(([name, text]) => [name, text(before), text(after)])}
      />
      <Some of={kept} first={6}>
        {(name) => (
          <button type="button" className="jump" title={name} onClick={() => goToNode(name)}>
            <span className="clip">{name}</span>
          </button>
        )}
      </Some>
      {kept.length > 0 && (
        <button type="button" className="keep-fp32" onClick={save}>
          Download the --keep_dtype file
        </button>
      )}
      {after.peak_node && <p className="muted">The largest fp16 value is at {after.peak_node}.</p>}
      {found.notes.map((note) => (
        <p key={note} className="muted">
          {note}
        </p>
      ))}
    </Section>
  );
}
