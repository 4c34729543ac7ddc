import { useState } from "react";
import { startWhatIf } from "../conversions/requests";
import { navigate } from "../state/address";
import { attempt } from "../ui/Alerts";
import { useOpened } from "../work/opened";

/** Runs again with the node pinned, and opens that run. Without a server there is no button. */
export function KeepInFp32({ name }: { name: string }) {
  const { run } = useOpened();
  const [isBusy, setBusy] = useState(false);
  if (!run) return null;
  if (run.settings?.pins?.[name]?.dtype === "float32") return <p className="muted">Kept in fp32</p>;
  const rerun = async () => {
    setBusy(true);
    await attempt(async () => {
      const pins = { [name]: ":float32" };
      const started = await startWhatIf({ kind: "runs", id: run.id }, { pins });
      navigate(`/runs/${started.id}?${new URLSearchParams({ node: name })}`);
    });
    setBusy(false);
  };
  return (
    <button type="button" className="keep-fp32" disabled={isBusy} onClick={rerun}>
      Keep this node in fp32
    </button>
  );
}
