import type { ReactNode } from "react";
import { Menu } from "../ui/Menu";
import { SWITCHES, type Switch, type Switches } from "./settings";

interface Props {
  /** Only the switches that it has a value for are offered. */
  values: Switches;
  onChange(values: Switches): void;
  children?: ReactNode;
}

/** The menu of a run's switches. */
export function Options({ values, onChange, children }: Props) {
  const offered = Object.keys(values) as Switch[];
  const on = offered.filter((name) => values[name]).length;
  return (
    <Menu title="Options of the run" label={<>Options {on > 0 && <b className="badge">{on}</b>}</>}>
      <div className="switches">
        {offered.map((name) => (
          <Check
            key={name}
            label={SWITCHES[name][0]}
            hint={SWITCHES[name][1]}
            value={Boolean(values[name])}
            onChange={(value) => onChange({ ...values, [name]: value })}
          />
        ))}
        {children}
      </div>
    </Menu>
  );
}

interface CheckProps {
  label: string;
  hint: string;
  value: boolean;
  onChange(value: boolean): void;
}

export function Check({ label, hint, value, onChange }: CheckProps) {
  return (
    <label>
      <input type="checkbox" checked={value} onChange={({ target }) => onChange(target.checked)} />
      {label}
      <span className="muted">{hint}</span>
    </label>
  );
}
