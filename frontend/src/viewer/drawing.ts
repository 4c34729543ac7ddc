import { createRef } from "react";
import type { GraphViewHandle } from "../canvas";

/** The graph view on the stage, for the panels and tools that move its camera or export it. */
export const drawing = createRef<GraphViewHandle>();
