import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  highlightActiveLine,
  keymap,
  lineNumbers,
  MatchDecorator,
  ViewPlugin,
  type ViewUpdate,
} from "@codemirror/view";
import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef } from "react";

export interface LineError {
  readonly line: number;
  readonly message: string;
}

export interface EditorHandle {
  goToLine(line: number): void;
}

interface Props {
  ref: Ref<EditorHandle>;
  /** Read once, when the editor is mounted. */
  initialText: string;
  error: LineError | null;
  onChange(text: string): void;
  onRun(): void;
}

const TOKENS = new MatchDecorator({
  regexp:
    /(?<string>"(?:[^"\\]|\\.)*")|(?<comment>#.*)|(?<op>[\w.]+(?=\())|(?<port><[^<>]*>)|(?<keyword>^\s*(?:sub)?graph\b)/g,
  decoration: ({ groups = {} }) =>
    Decoration.mark({ class: `token-${Object.keys(groups).find((kind) => groups[kind])}` }),
});

const highlighting = ViewPlugin.fromClass(
  class {
    marks: DecorationSet;
    constructor(view: EditorView) {
      this.marks = TOKENS.createDeco(view);
    }
    update(update: ViewUpdate) {
      this.marks = TOKENS.updateDeco(update, this.marks);
    }
  },
  { decorations: (plugin) => plugin.marks },
);

/** Left to replace a selection itself, Chromium makes inline styles, which our policy refuses. */
const typingOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty)
      return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type" });
    return true;
  },
});

function lineOf({ state: { doc } }: EditorView, line: number) {
  return doc.line(Math.min(Math.max(line, 1), doc.lines));
}

export function CodeEditor({ ref, initialText, error, onChange, onRun }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const changed = useEffectEvent(onChange);
  const run = useEffectEvent(onRun);
  const text = useRef(initialText);
  useEffect(() => {
    const nonce = document.querySelector<HTMLMetaElement>("meta[name=csp-nonce]")?.content ?? "";
    const runKey = {
      key: "Mod-Enter",
      run: () => {
        run();
        return true;
      },
    };
    const view = new EditorView({
      parent: parent.current as HTMLElement,
      doc: text.current,
      extensions: [
        lineNumbers(),
        lintGutter(),
        history(),
        highlighting,
        typingOverSelection,
        highlightActiveLine(),
        EditorView.lineWrapping,
        keymap.of([runKey, ...defaultKeymap, ...historyKeymap]),
        EditorView.cspNonce.of(nonce),
        EditorView.contentAttributes.of({ "aria-label": "Graph text" }),
        EditorView.updateListener.of(
          ({ docChanged, state }) => docChanged && changed(state.doc.toString()),
        ),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, []);
  useEffect(() => {
    const view = editor.current;
    if (!view) return;
    const marks = (error ? [error] : []).map(({ line, message }) => {
      const { from, to } = lineOf(view, line);
      return { from, to, message, severity: "error" } as const;
    });
    view.dispatch(setDiagnostics(view.state, marks));
  }, [error]);
  useImperativeHandle(ref, () => ({
    goToLine(line) {
      const view = editor.current;
      view?.dispatch({ selection: { anchor: lineOf(view, line).from }, scrollIntoView: true });
      view?.focus();
    },
  }));
  return <div ref={parent} className="code-editor" />;
}
