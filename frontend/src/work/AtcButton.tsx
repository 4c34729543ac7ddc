import { useState } from "react";
import { Dialog } from "../ui/Dialog";
import { AtcEditor } from "./AtcEditor";
import { atcValuesOf, useAtcReading } from "./atc";
import type { Values } from "./runOptions";

interface Props {
  graphId: string;
  values: Values;
  onChange(changes: Values): void;
}

/** Opens the box for an atc command. Its chip and precision go into the form, to be changed there. */
export function AtcButton(props: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        className="quiet"
        title="Paste your atc command"
        onClick={() => setOpen(true)}
      >
        atc {Boolean(props.values.atc?.length) && <span className="badge">✓</span>}
      </button>
      {isOpen && <AtcDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function AtcDialog({ graphId, values, onChange, onClose }: Props & { onClose(): void }) {
  const [first] = useState(() => atcValuesOf(values));
  const [draft, setDraft] = useState(first);
  const { reading, isUsable } = useAtcReading(graphId, draft);
  const earlier = useAtcReading(graphId, first).reading;
  const accept = () => {
    const isSetByFlags = (name: string) => Object.hasOwn(reading?.shapes ?? {}, name);
    const shapes = Object.entries(values.shapes ?? {}).filter(([name]) => !isSetByFlags(name));
    // A choice made in the form stays until the flag that it overrides changes.
    const isNew = (key: "target" | "precision") => reading?.[key] !== earlier?.[key];
    onChange({
      ...draft,
      shapes: Object.fromEntries(shapes),
      target: (isNew("target") && reading?.target) || values.target,
      precision: isNew("precision") ? (reading?.precision ?? undefined) : values.precision,
    });
    onClose();
  };
  return (
    <Dialog label="Your atc command" className="atc-dialog" onClose={onClose}>
      <h2>Your atc command</h2>
      <AtcEditor graphId={graphId} value={draft} onChange={setDraft} />
      <div className="actions">
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        <button type="button" className="primary" disabled={!isUsable} onClick={accept}>
          Use it
        </button>
      </div>
    </Dialog>
  );
}
