/** Dragging and the wheel pan; pinching and Ctrl with the wheel zoom. Every pane has one camera. */

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import { clamp } from "../drawing/geometry";
import { type Camera, MOST_ZOOM, type Size } from "./camera";

const PIXELS_PER_WHEEL_LINE = 30;

export class Gestures {
  private readonly behavior = zoom<HTMLCanvasElement, unknown>()
    .clickDistance(4)
    .filter((event) =>
      event.type === "wheel" ? event.ctrlKey || event.metaKey : event.button !== 2,
    )
    .wheelDelta((event) => clamp(-wheelPixels(event, event.deltaY) * 0.02, -0.4, 0.4));

  constructor(
    private readonly canvases: readonly HTMLCanvasElement[],
    private readonly state: () => { camera: Camera; size: Size },
    private readonly move: (camera: Camera) => void,
  ) {
    this.behavior.on("zoom", ({ transform }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
      const { size } = state();
      const [x, y] = transform.invert([size.width / 2, size.height / 2]);
      move({ x, y, zoom: transform.k });
    });
    for (const canvas of canvases) {
      select(canvas)
        .call(this.behavior)
        .on("dblclick.zoom", null)
        .on("wheel.pan", (event: WheelEvent) => this.scroll(event), { passive: false });
    }
  }

  /** Tell d3 where the camera now is, without it calling back. */
  sync(leastZoom: number): void {
    const { camera, size } = this.state();
    const transform = zoomIdentity
      .translate(size.width / 2, size.height / 2)
      .scale(camera.zoom)
      .translate(-camera.x, -camera.y);
    this.behavior.scaleExtent([leastZoom, MOST_ZOOM]);
    for (const canvas of this.canvases) select(canvas).property("__zoom", transform);
  }

  dispose(): void {
    for (const canvas of this.canvases) select(canvas).on(".zoom", null).on(".pan", null);
  }

  private scroll(event: WheelEvent): void {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) return;
    const { x, y, zoom } = this.state().camera;
    const sideways = event.shiftKey && event.deltaX === 0;
    const [across, down] = sideways ? [event.deltaY, 0] : [event.deltaX, event.deltaY];
    this.move({
      x: x + wheelPixels(event, across) / zoom,
      y: y + wheelPixels(event, down) / zoom,
      zoom,
    });
  }
}

function wheelPixels(event: WheelEvent, delta: number): number {
  return event.deltaMode === event.DOM_DELTA_PIXEL ? delta : delta * PIXELS_PER_WHEEL_LINE;
}
