/** `/editor`: write a graph in the text form, choose passes, run them. */

import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useRef, useState } from "react";
import { Problem } from "../api/client";
import { addressOf, startRun } from "../api/work";
import { CodeEditor, type EditorHandle } from "../editor/CodeEditor";
import { type Draft, loadDraft, saveDraft, storeGraph } from "../editor/draft";
import { Kept } from "../editor/Kept";
import { PassPicker } from "../editor/PassPicker";
import { PassText } from "../editor/PassText";
import { useVerdict } from "../editor/verdict";
import { navigate, useAddress } from "../state/address";
import { ErrorNote } from "../ui/Alerts";
import { Header } from "../ui/Header";
import { Segments } from "../ui/Segments";
import { counted } from "../ui/text";
import { NOT_KEPT } from "../wire/queries";
import { Choice, usePipelines } from "../work/Choice";
import { Options } from "../work/Options";
import { type PassChoice, parseSpecs, writeSpecs } from "../work/passSpecs";
import { Brand, DeadEnd } from "./Brand";

const FORMS = { list: "List", text: "Text" };

export default function EditorPage() {
  const { visit } = useAddress();
  const { data: draft, error } = useQuery({
    queryKey: ["draft", visit],
    queryFn: () => loadDraft(location.search),
    ...NOT_KEPT,
  });
  if (error) return <DeadEnd error={error} />;
  return draft ? <Editor first={draft} /> : null;
}

function Editor({ first }: { first: Draft }) {
  const [query] = useState(location.search);
  const [draft, setDraft] = useState(first);
  const [choices, setChoices] = useState(() => parseSpecs(first.passes));
  const [error, setError] = useState<unknown>(null);
  const [form, setForm] = useState<keyof typeof FORMS>("list");
  const editor = useRef<EditorHandle>(null);
  const pipelines = usePipelines();
  const [hasPicked, setPicked] = useState(false);
  const isOpening = useRef(false);
  const change = (changes: Partial<Draft>) => {
    setDraft((old) => ({ ...old, ...changes }));
    setError(null);
  };
  const changeOptions = (changes: Draft["options"]) => {
    setDraft((old) => ({ ...old, options: { ...old.options, ...changes } }));
    setError(null);
  };
  const choosePasses = (chosen: PassChoice[]) => {
    setChoices(chosen);
    change({ passes: writeSpecs(chosen) });
  };
  const choosePipeline = (wanted: string) => {
    const pipeline = pipelines.find(({ name }) => name === wanted);
    if (!pipeline) return;
    choosePasses(parseSpecs(pipeline.passes));
    if (!isPrecisionChosen) changeOptions({ precision: pipeline.precision });
  };
  useEffect(() => saveDraft(query, draft), [query, draft]);
  const named = pipelines.find(({ passes }) => String(passes) === String(draft.passes));
  const pipeline = named?.name;
  const isPrecisionChosen =
    hasPicked ||
    !(named ? [named] : pipelines).some((each) => each.precision === draft.options.precision);
  const pick = (changes: Draft["options"]) => {
    if (changes.precision) setPicked(true);
    changeOptions(changes);
  };
  const open = async (shouldRun: boolean) => {
    if (isOpening.current) return;
    isOpening.current = true;
    try {
      const graphId = await storeGraph(draft);
      change({ graphId });
      saveDraft(query, { ...draft, graphId });
      const passes = pipeline ? { pipeline } : { passes: [...draft.passes] };
      const options = { ...draft.options, ...passes };
      navigate(shouldRun ? addressOf(await startRun(graphId, options)) : `/graphs/${graphId}`);
    } catch (refusal) {
      setError(refusal);
      isOpening.current = false;
    }
  };
  const verdict = useVerdict(draft.text);
  const lineError = useMemo(() => {
    if (error instanceof Problem && error.line) return { line: error.line, message: error.message };
    return verdict?.line ? { line: verdict.line, message: verdict.error ?? "" } : null;
  }, [error, verdict]);
  return (
    <div className="page">
      <title>Editor · PassLens</title>
      <Header>
        <Brand compact />
        <h1 className="heading">Editor</h1>
        <div className="run-form">
          <Choice
            label="Pipeline"
            options={pipelines}
            value={pipeline ?? "custom"}
            onChange={choosePipeline}
          />
          <Options form="editor" values={draft.options} onChange={pick} />
          <button
            type="button"
            className="primary"
            title="Run (Ctrl+Enter)"
            disabled={choices.length === 0}
            onClick={() => open(true)}
          >
            Run
          </button>
          <button type="button" onClick={() => open(false)}>
            Draw the graph
          </button>
        </div>
        <span className="spacer" />
      </Header>
      <div className="columns">
        <main className="middle editor">
          <CodeEditor
            ref={editor}
            initialText={first.text}
            error={lineError}
            onChange={(text) => change({ text, graphId: null })}
            onRun={() => open(choices.length > 0)}
          />
          <Kept draft={draft} onChange={change} />
          {error || verdict?.error ? (
            <ErrorNote error={error ?? verdict?.error}>
              {lineError && (
                <button type="button" onClick={() => editor.current?.goToLine(lineError.line)}>
                  Go to line {lineError.line}
                </button>
              )}
            </ErrorNote>
          ) : (
            <p role="status" className="verdict muted">
              {verdict && `${counted(verdict.nodes ?? 0, "node")}, no errors`}
            </p>
          )}
        </main>
        <aside className="column right">
          <div className="list-head picker-head">
            <h2>Passes</h2>
            <Segments label="Show the passes as" choices={FORMS} value={form} onChange={setForm} />
          </div>
          {form === "list" ? (
            <PassPicker choices={choices} onChange={choosePasses} />
          ) : (
            <PassText choices={choices} onChange={choosePasses} />
          )}
        </aside>
      </div>
    </div>
  );
}
