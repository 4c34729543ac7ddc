export { formatColor, type Theme } from "./paint/palette";
export { TensorLayout } from "./tensor/TensorLayout";
export { GraphView, type GraphViewHandle, type GraphViewProps } from "./view/GraphView";
export { warmUp } from "./view/warmUp";
