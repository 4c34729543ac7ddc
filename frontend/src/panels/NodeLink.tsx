import { goToNode } from "../state/viewer";

export function NodeLink({ name, suffix = "" }: { name: string; suffix?: string }) {
  return (
    <button type="button" className="link" onClick={() => goToNode(name)}>
      {name}
      {suffix}
    </button>
  );
}
