import { useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { passesQuery } from "../api/catalog";
import type { Schemas } from "../api/client";
import { IconButton } from "../ui/Icon";
import { type PassChoice, passChoice } from "../work/passSpecs";

interface Props {
  choices: readonly PassChoice[];
  onChange(choices: PassChoice[]): void;
}

/** The passes to run, in order, with their options. */
export function PassPicker({ choices, onChange }: Props) {
  const passes = useQuery(passesQuery).data ?? [];
  // A pass that is moved or removed leaves its joint visit, and so does the one that it led.
  const without = (index: number) =>
    choices.flatMap((each, at) =>
      at === index
        ? []
        : at === index + 1 && !choices[index].isJoined
          ? { ...each, isJoined: false }
          : each,
    );
  const move = (index: number, by: number) => {
    const rest = without(index);
    const isJoined = rest[index + by]?.isJoined ?? false;
    onChange(rest.toSpliced(index + by, 0, { ...choices[index], isJoined }));
  };
  return (
    <>
      <ol className="pass-picker" aria-label="Passes to run">
        {choices.map((choice, index) => {
          const info = passes.find(({ name }) => name === choice.name);
          const change = (changes: Partial<PassChoice>) =>
            onChange(choices.with(index, { ...choice, ...changes }));
          return (
            <li key={choice.key} aria-label={choice.name}>
              <details>
                <summary className="clip">
                  {choice.isJoined && "+ "}
                  {choice.name}{" "}
                  {!info && passes.length > 0 && <span className="tag bad">unknown</span>}
                  <span className="muted mono">
                    {Object.entries(choice.options)
                      .map((option) => option.join("="))
                      .join(" ")}
                  </span>
                </summary>
                <p className="muted">{info?.description}</p>
                {info?.options.map((option) => (
                  <Option
                    key={option.name}
                    option={option}
                    value={choice.options[option.name]}
                    onChange={(value) =>
                      change({ options: { ...choice.options, [option.name]: value } })
                    }
                  />
                ))}
                {index > 0 && (
                  <label>
                    <input
                      type="checkbox"
                      checked={choice.isJoined}
                      onChange={({ target }) => change({ isJoined: target.checked })}
                    />
                    Visit each node together with the pass above
                  </label>
                )}
              </details>
              <IconButton
                icon="up"
                label="Move up"
                disabled={index === 0}
                onClick={() => move(index, -1)}
              />
              <IconButton
                icon="down"
                label="Move down"
                disabled={index === choices.length - 1}
                onClick={() => move(index, 1)}
              />
              <IconButton icon="close" label="Remove" onClick={() => onChange(without(index))} />
            </li>
          );
        })}
      </ol>
      <div className="picker-foot">
        <select
          aria-label="Add a pass"
          value=""
          onChange={({ target }) => onChange([...choices, passChoice(target.value)])}
        >
          <option value="" disabled>
            Add a pass…
          </option>
          {passes.map(({ name, description }) => (
            <option key={name} title={description}>
              {name}
            </option>
          ))}
        </select>
        <button type="button" disabled={choices.length === 0} onClick={() => onChange([])}>
          Clear
        </button>
      </div>
    </>
  );
}

interface OptionProps {
  option: Schemas["OptionInfo"];
  value: string | undefined;
  onChange(value: string): void;
}

function Option({ option, value = String(option.default ?? ""), onChange }: OptionProps) {
  const { name, type, choices, description } = option;
  const id = useId();
  const onEdit = ({ target }: { target: { value: string } }) => onChange(target.value);
  return (
    <div>
      <label htmlFor={id}>
        <code>{name}</code>
        {type === "bool" ? (
          <input
            id={id}
            type="checkbox"
            checked={value === "true"}
            onChange={({ target }) => onChange(String(target.checked))}
          />
        ) : choices.length > 0 ? (
          <select id={id} value={value} onChange={onEdit}>
            {choices.map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        ) : (
          <input id={id} value={value} onChange={onEdit} />
        )}
      </label>
      <p className="muted">{description}</p>
    </div>
  );
}
