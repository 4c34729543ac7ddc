import { useViewer } from "../state/viewer";
import { TOOLS, type Tool } from "./parts";

export function Tools({ bar }: Pick<Tool, "bar">) {
  const scene = useViewer((state) => state.scene);
  if (!scene) return null;
  return TOOLS.filter((tool) => tool.bar === bar).map(({ order, Content }) => (
    <Content key={order} scene={scene} />
  ));
}
