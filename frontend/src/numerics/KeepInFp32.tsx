import { startWhatIf } from "../conversions/requests";
import { navigate } from "../state/address";
import { ActionButton } from "../ui/ActionButton";
import { useOpened } from "../work/opened";

/** Starts a what-if with the node pinned, and opens it. Without a server there is no button. */
export function KeepInFp32({ name }: { name: string }) {
  const { run } = useOpened();
  if (!run) return null;
  if (run.settings?.pins?.[name]?.dtype === "float32") return <p className="muted">Kept in fp32</p>;
  const openWhatIf = async () => {
    const pins = { [name]: ":float32" };
    const started = await startWhatIf({ kind: "runs", id: run.id }, { pins });
    navigate(`/runs/${started.id}?${new URLSearchParams({ node: name })}`);
  };
  return (
    <ActionButton className="keep-fp32" action={openWhatIf}>
      Keep this node in fp32
    </ActionButton>
  );
}
