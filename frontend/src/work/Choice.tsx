import { useQuery } from "@tanstack/react-query";
import { pipelinesQuery } from "../api/catalog";

export interface Option {
  readonly name: string;
  readonly description: string;
  /** Shown after the name. */
  readonly note?: string;
}

interface Props {
  label: string;
  options: readonly Option[];
  value: string;
  onChange(value: string): void;
}

export const usePipelines = () => useQuery(pipelinesQuery).data ?? [];

/** A pipeline, a target or a precision. A value that is not among the options is listed too. */
export function Choice({ label, options, value, onChange }: Props) {
  const chosen = options.find((option) => option.name === value);
  return (
    <label className="choice" title={`${label}. ${chosen?.description ?? ""}`}>
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={({ target }) => onChange(target.value)}>
        {!chosen && <option>{value}</option>}
        {options.map((option) => (
          <ChoiceOption key={option.name} {...option} />
        ))}
      </select>
    </label>
  );
}

export function ChoiceOption({ name, description, note }: Option) {
  return (
    <option value={name} title={description}>
      {note ? `${name} · ${note}` : name}
    </option>
  );
}
