import { useQuery } from "@tanstack/react-query";
import { pipelinesQuery, targetsQuery } from "../api/catalog";

export interface Option {
  readonly name: string;
  readonly description: string;
}

interface Props {
  label: string;
  options: readonly Option[];
  value: string;
  onChange(value: string): void;
}

export const PRECISIONS: Option[] = [
  { name: "keep", description: "Never narrow a dtype." },
  { name: "allow-fp16", description: "Narrow only where no kernel takes the model's dtype." },
  { name: "force-fp16", description: "Take an fp16 kernel wherever there is one." },
];

export const usePipelines = () => useQuery(pipelinesQuery).data ?? [];
export const useTargets = () => useQuery(targetsQuery).data ?? [];

/** A pipeline, a target or a precision. A value that is not on offer is listed all the same. */
export function Choice({ label, options, value, onChange }: Props) {
  const chosen = options.find((option) => option.name === value);
  return (
    <label className="choice" title={`${label}. ${chosen?.description ?? ""}`}>
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={({ target }) => onChange(target.value)}>
        {!chosen && <option>{value}</option>}
        {options.map(({ name, description }) => (
          <option key={name} title={description}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}
