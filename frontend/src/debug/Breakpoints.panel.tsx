import { type SubmitEvent, useState } from "react";
import type { Scene } from "../state/scene";
import { ErrorNote } from "../ui/Alerts";
import { IconButton } from "../ui/Icon";
import { Section } from "../ui/Section";
import { counted, number } from "../ui/text";
import type { Panel } from "../viewer/parts";
import {
  type Breakpoint,
  hitsOf,
  removeBreakpoint,
  setBreakpoint,
  useBreakpoints,
  useHits,
} from "./breakpoints";
import "./debug.css";

export const FIELD_ID = "new-breakpoint";

const COMMON = ["added:TransData", "added:Cast", "shape:dynamic", "warning"];
const FORMS = {
  "pass:cse": "the pass is entered",
  "rule:fused": "a rule, or a reason's code",
  "node:conv*": "the node is touched",
  "added:Cast": "such an op is added",
  "removed:Cast": "or removed",
  "format:NC1HWC0": "it appears on a port",
  "dtype:f16": "likewise",
  "shape:*,7,7": "likewise",
  "warning:CODE": "there is such a warning",
};

function BreakpointsPanel({ scene }: { scene: Scene }) {
  const breakpoints = useBreakpoints();
  const suggested = suggestions(scene).filter((text) => !breakpoints.some((b) => b.text === text));
  return (
    <>
      <NewBreakpoint />
      {breakpoints.length === 0 ? (
        <p className="hint">
          None yet. <kbd>b</kbd> sets one on the selected node, and <kbd>c</kbd> continues to it.
        </p>
      ) : (
        <ul className="breakpoints" aria-label="Set breakpoints">
          {breakpoints.map((each) => (
            <Row key={each.text} {...each} step={scene.step} />
          ))}
        </ul>
      )}
      {suggested.length > 0 && (
        <Section title="Suggested">
          <div className="suggested">
            {suggested.map((text) => (
              <button key={text} type="button" title={text} onClick={() => setBreakpoint(text)}>
                <span className="clip mono">{text}</span>
              </button>
            ))}
          </div>
        </Section>
      )}
      <Section title="How to write one">
        <dl className="breakpoint-forms">
          {Object.entries(FORMS).map(([form, meaning]) => (
            <div key={form}>
              <dt className="mono">{form}</dt>
              <dd className="muted">{meaning}</dd>
            </div>
          ))}
        </dl>
      </Section>
    </>
  );
}

function suggestions({ view, record }: Scene): string[] {
  const here = { node: view.node ?? record?.node, pass: record?.pass, rule: record?.reason.code };
  const own = Object.entries(here).flatMap(([kind, value]) => (value ? `${kind}:${value}` : []));
  return [...COMMON, ...own];
}

function NewBreakpoint() {
  const [text, setText] = useState("");
  const [error, setError] = useState<unknown>(null);
  async function add(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const written = text.trim();
    try {
      await hitsOf(written);
    } catch (refusal) {
      setError(refusal);
      return;
    }
    setBreakpoint(written);
    setText("");
    // So that the next `c` continues, and is not typed.
    document.getElementById(FIELD_ID)?.blur();
  }
  return (
    <>
      <form className="new-breakpoint" onSubmit={add}>
        <input
          id={FIELD_ID}
          aria-label="New breakpoint"
          placeholder="added:TransData"
          className="mono"
          autoComplete="off"
          spellCheck={false}
          value={text}
          onChange={({ target }) => {
            setText(target.value);
            setError(null);
          }}
          onKeyDown={({ key, currentTarget }) => key === "Escape" && currentTarget.blur()}
        />
        <button type="submit" disabled={!text.trim()}>
          Add
        </button>
      </form>
      {error !== null && <ErrorNote error={error} />}
    </>
  );
}

function Row({ text, isOn, step }: Breakpoint & { step: number }) {
  const [hits] = useHits([text]);
  const place = hits?.indexOf(step) ?? -1;
  return (
    <li aria-current={isOn && place >= 0}>
      <label>
        <input type="checkbox" checked={isOn} onChange={() => setBreakpoint(text, !isOn)} />
        <span className={isOn ? "mono" : "mono faint"}>{text}</span>
      </label>
      <span className="muted">
        {!hits && "…"}
        {hits && place < 0 && counted(hits.length, "hit")}
        {hits && place >= 0 && `${number(place + 1)} of ${number(hits.length)}`}
      </span>
      <IconButton icon="close" label={`Remove ${text}`} onClick={() => removeBreakpoint(text)} />
    </li>
  );
}

export default {
  id: "breakpoints",
  title: "Breakpoints",
  order: 50,
  isOffered: ({ summary }) => summary.passes.length > 0,
  Content: BreakpointsPanel,
} satisfies Panel;
