import { layOut } from "./layout";
import { buffersOf, type LayoutInput } from "./types";

self.onmessage = ({ data }: MessageEvent<LayoutInput>) => {
  const layout = layOut(data);
  self.postMessage(layout, { transfer: buffersOf(layout) });
};
