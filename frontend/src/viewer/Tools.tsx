import { useViewer } from "../state/viewer";
import { inOrder, type Tool } from "./parts";

const TOOLS = inOrder(
  import.meta.glob<Tool>("../**/*.tool.tsx", { eager: true, import: "default" }),
);

export function Tools({ bar }: Pick<Tool, "bar">) {
  const scene = useViewer((state) => state.scene);
  if (!scene) return null;
  return TOOLS.map((tool, index) =>
    // biome-ignore lint/suspicious/noArrayIndexKey: the list never changes
    tool.bar === bar ? <tool.Content key={index} scene={scene} /> : null,
  );
}
