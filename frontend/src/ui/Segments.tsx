interface Props<T extends string> {
  label: string;
  /** The text of each choice. */
  choices: Record<T, string>;
  value: T;
  onChange(value: NoInfer<T>): void;
}

/** One choice out of a few, all in sight. */
export function Segments<T extends string>({ label, choices, value, onChange }: Props<T>) {
  return (
    <fieldset className="segments" aria-label={label}>
      {(Object.keys(choices) as T[]).map((each) => (
        <button
          key={each}
          type="button"
          aria-pressed={each === value}
          onClick={() => onChange(each)}
        >
          {choices[each]}
        </button>
      ))}
    </fieldset>
  );
}
