import { useState } from "react";

interface Props {
  label: string;
  step: number;
  onChoose(step: number): void;
}

/** A step number that takes effect on Enter, and then gives the keys back to the viewer. */
export function StepInput({ label, step, onChoose }: Props) {
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <input
      className="step-input"
      inputMode="numeric"
      aria-label={label}
      value={typed ?? step}
      onFocus={({ target }) => target.select()}
      onChange={({ target }) => setTyped(target.value.replace(/\D/g, ""))}
      onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
      onBlur={() => {
        if (typed) onChoose(Number(typed));
        setTyped(null);
      }}
    />
  );
}
