/** The controls for a run's options, made from the server's declaration. */

import { type ReactNode, useState } from "react";
import { Menu } from "../ui/Menu";
import { Choice } from "./Choice";
import { entriesOf, type Form, type OptionInfo, useDeclared, type Values } from "./runOptions";

const OWN_CONTROLS = ["pipeline", "shapes", "atc_files"];

interface Props {
  form: Form;
  values: Values;
  onChange(changes: Values): void;
  /** Controls of the form's own, shown after the choices. */
  children?: ReactNode;
}

/** Choices stand in the bar, and the rest is in a menu. Each form has its own pipeline control. */
export function Options({ form, values, onChange, children }: Props) {
  const [first] = useState(values);
  const declared = useDeclared().filter(({ name }) => !OWN_CONTROLS.includes(name));
  const shown = declared.filter(({ name, control, forms }) =>
    control === "table" ? entriesOf(first[name]).length > 0 : forms.includes(form),
  );
  const choices = shown.filter(({ control }) => control === "choice");
  const others = shown.filter(({ control }) => control !== "choice");
  const on = others.filter(({ name }) => values[name] && String(values[name])).length;
  return (
    <>
      {choices.map(({ name, label, choices }) => (
        <Choice
          key={name}
          label={label}
          options={choices}
          value={String(values[name] ?? "default")}
          onChange={(value) => onChange({ [name]: value })}
        />
      ))}
      {children}
      <Menu
        title="Options of the run"
        label={<>Options {on > 0 && <b className="badge">{on}</b>}</>}
      >
        <div className="switches">
          {others.map((option) => (
            <Field
              key={option.name}
              option={option}
              first={first[option.name]}
              value={values[option.name]}
              onChange={(value) => onChange({ [option.name]: value })}
            />
          ))}
        </div>
      </Menu>
    </>
  );
}

interface FieldProps {
  option: OptionInfo;
  /** The value that the form started with. A box that is checked again restores it. */
  first: unknown;
  value: unknown;
  onChange(value: unknown): void;
}

function Field({ option: { label, help, control }, first, value, onChange }: FieldProps) {
  if (control === "text") {
    return (
      <label className="text" title={help}>
        {label}
        <input
          className="mono"
          value={String(value ?? "")}
          onChange={({ target }) => onChange(target.value || undefined)}
        />
      </label>
    );
  }
  const isTable = control === "table";
  const names = isTable ? entriesOf(first).map(([name]) => name) : [];
  return (
    <label>
      <input
        type="checkbox"
        checked={Boolean(value)}
        onChange={({ target }) => onChange(target.checked ? first || true : undefined)}
      />
      {isTable ? `Keep the ${label.toLowerCase()} (${names.length})` : label}
      <span className="muted">{isTable ? names.slice(0, 5).join(", ") : help}</span>
    </label>
  );
}
