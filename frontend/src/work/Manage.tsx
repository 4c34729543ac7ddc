import { useQuery } from "@tanstack/react-query";
import { type FormEvent, type ReactNode, useState } from "react";
import type { RunInfo } from "../api/client";
import { isRun, remove, rename, runsOfQuery, type Work } from "../api/work";
import { ErrorNote } from "../ui/Alerts";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/Icon";
import { counted } from "../ui/text";

interface Props {
  work: Work;
  onRenamed(name: string): void;
  onDeleted(): void;
}

function GoesWithGraph({ id }: { id: string }) {
  const total = useQuery(runsOfQuery(id)).data?.total;
  if (total === 0) return "The graph and its file are deleted for good. It has no runs.";
  const runs = total === undefined ? "all its runs" : `its ${counted(total, "run")}`;
  return `The graph, its file and ${runs} are deleted for good.`;
}

function goesWithRun({ kind, lineage_count }: RunInfo): string {
  if (kind === "run") return "The run is deleted for good. Its graph and its what-ifs stay.";
  const what = kind === "trace" ? "trace" : `dump, with its ${counted(lineage_count, "lineage")},`;
  return `The ${what} is deleted for good. Graphs opened from it, and what-ifs, stay.`;
}

/** Buttons that rename and delete a graph or a run. */
export function Manage({ work, onRenamed, onDeleted }: Props) {
  const [asking, setAsking] = useState<"rename" | "delete" | null>(null);
  const close = () => setAsking(null);
  return (
    <span className="manage">
      <IconButton icon="edit" label="Rename" onClick={() => setAsking("rename")} />
      <IconButton icon="trash" label="Delete" onClick={() => setAsking("delete")} />
      {asking === "rename" && (
        <Question
          verb="Rename"
          name={work.name}
          onClose={close}
          act={async (form) =>
            onRenamed((await rename(work, String(form.get("name")).trim())).name)
          }
        >
          <input
            name="name"
            aria-label="Name"
            defaultValue={work.name}
            required
            onFocus={({ target }) => target.select()}
          />
        </Question>
      )}
      {asking === "delete" && (
        <Question
          verb="Delete"
          name={work.name}
          onClose={close}
          act={() => remove(work).then(onDeleted)}
        >
          <p>{isRun(work) ? goesWithRun(work) : <GoesWithGraph id={work.id} />}</p>
        </Question>
      )}
    </span>
  );
}

interface QuestionProps {
  verb: string;
  name: string;
  act(form: FormData): Promise<void>;
  onClose(): void;
  children: ReactNode;
}

function Question({ verb, name, act, onClose, children }: QuestionProps) {
  const [error, setError] = useState<unknown>(null);
  const submit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    act(new FormData(event.currentTarget)).then(onClose, setError);
  };
  return (
    <Dialog label={verb} onClose={onClose}>
      <form className="question" onSubmit={submit} onChange={() => setError(null)}>
        <h2>
          {verb} {name}
        </h2>
        {children}
        {error ? <ErrorNote error={error} /> : null}
        <div className="actions">
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" className="primary">
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
