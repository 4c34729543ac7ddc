import { useState } from "react";
import { type PassChoice, parseSpecs, splitSpecs, writeSpecs } from "../work/passSpecs";

interface Props {
  choices: readonly PassChoice[];
  onChange(choices: PassChoice[]): void;
}

/** The passes as `--passes` takes them, to paste from a command line or to copy to one. */
export function PassText({ choices, onChange }: Props) {
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <textarea
      className="pass-text mono"
      aria-label="Passes as text"
      placeholder="name, name{option=value}"
      spellCheck={false}
      value={typed ?? writeSpecs(choices).join(",\n")}
      onBlur={() => setTyped(null)}
      onChange={({ target }) => {
        setTyped(target.value);
        onChange(parseSpecs(splitSpecs(target.value)));
      }}
    />
  );
}
