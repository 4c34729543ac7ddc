export { GraphView, type GraphViewHandle, type GraphViewProps } from "./GraphView";
export { formatColor, type Theme } from "./palette";
export { TensorLayout } from "./TensorLayout";
