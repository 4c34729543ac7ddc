import { type ChangeEvent, useEffect } from "react";
import { loadOps, prefetchCatalog } from "../api/catalog";
import { warmUp } from "../canvas";
import { attempt } from "../ui/Alerts";
import { Icon } from "../ui/Icon";
import { pickedFiles } from "../work/files";
import { openFiles } from "../work/Uploads";

function open({ target }: ChangeEvent<HTMLInputElement>): void {
  const files = pickedFiles(target.files);
  // Or choosing the same file again, once it is fixed, would not count as a change.
  target.value = "";
  if (files.length > 0) void attempt(() => openFiles(files));
}

/** Long enough for the home page to show first. */
const PREPARE_AFTER_MS = 300;

/** Get ready to show a graph. If a request fails here, it is made again when it is needed. */
function prepare(): void {
  prefetchCatalog();
  loadOps().then(warmUp, () => {});
}

export function Welcome() {
  useEffect(() => {
    const timer = setTimeout(prepare, PREPARE_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <section className="welcome">
      <div>
        <h1>Which pass put this node here, and why?</h1>
        <p>
          Step through compiler passes for Ascend NPUs one rewrite at a time, on your model or on
          the dumps of a real compile. No NPU is needed.
        </p>
      </div>
      <div className="drop-zone">
        <Icon name="upload" />
        <strong>Drop a model, a dump folder or an archive</strong>
        <span className="muted">
          ONNX, OM, AIR, MindIR, GE and MindSpore dumps, profiles, graph JSON, .pir, .passlens
        </span>
        <div className="actions">
          <label className="button primary">
            Choose files
            <input type="file" multiple onChange={open} />
          </label>
          <label className="button">
            Choose a folder
            <input type="file" onChange={open} {...{ webkitdirectory: "" }} />
          </label>
        </div>
      </div>
    </section>
  );
}
