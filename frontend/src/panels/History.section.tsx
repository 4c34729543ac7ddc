import type { NodeSection } from "../viewer/parts";
import { History } from "./History";

export default {
  order: 10,
  Content: ({ node }) => <History name={node.name} />,
} satisfies NodeSection;
