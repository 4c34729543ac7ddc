import { IconButton } from "../ui/Icon";
import { entriesOf, useDeclared } from "../work/runOptions";
import type { Draft } from "./draft";

/** These are parts of the atc command, and go with it. */
const OF_ATC = { atc_files: undefined, gear: undefined };

interface Item {
  readonly label: string;
  readonly details: string;
  readonly without: Partial<Draft>;
}

/** What the draft has from its graph and run besides the text and the controls, and what it lacks. */
export function Kept({
  draft,
  onChange,
}: {
  draft: Draft;
  onChange(changes: Partial<Draft>): void;
}) {
  const { options, editedFrom, text, forkStep } = draft;
  const items = useDeclared().flatMap(({ name, label, control, forms }): Item[] => {
    const value = options[name];
    const parts =
      control === "table" ? entriesOf(value).map((each) => each.join(" = ")) : [value ?? []].flat();
    if (forms.includes("editor") || name in OF_ATC || !parts.some(Boolean)) return [];
    const without = { options: { ...options, [name]: undefined, ...(name === "atc" && OF_ATC) } };
    return [{ label, details: parts.join("; "), without }];
  });
  const numerics = options.check_numerics;
  if (numerics && numerics !== true && entriesOf(numerics.inputs).length > 0) {
    const without = { options: { ...options, check_numerics: { ...numerics, inputs: undefined } } };
    items.push({
      label: "Input values",
      details: Object.keys(numerics.inputs ?? {}).join("; "),
      without,
    });
  }
  if (editedFrom && text.includes("stored=")) {
    const without = { editedFrom: null, graphId: null };
    items.unshift({ label: "Weights", details: "from the model's file", without });
  }
  if (items.length === 0 && !forkStep) return null;
  return (
    <section className="kept" aria-label="Kept for the run">
      {items.length > 0 && <span className="muted">The run keeps</span>}
      {items.map(({ label, details, without }) => (
        <span key={label} className="kept-item" title={details}>
          {label} <span className="muted clip">{details}</span>
          <IconButton icon="close" label={`Drop: ${label}`} onClick={() => onChange(without)} />
        </span>
      ))}
      {forkStep ? (
        <span className="warn">
          The fork at step {forkStep} is not kept: these settings will hold from the first step.
        </span>
      ) : null}
    </section>
  );
}
