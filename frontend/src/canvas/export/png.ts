import { CanvasPainter } from "../painters/canvasPainter";
import type { Sheet } from "./sheet";

/** What desktop browsers allow a canvas. */
const LONGEST_SIDE = 32_767;
const MOST_PIXELS = 64e6;

/** At twice the size where that is allowed; a larger sheet is scaled down, never cropped. */
export function toPng(sheet: Sheet): Promise<Blob> {
  const { width, height } = sheet;
  const bySide = LONGEST_SIDE / Math.max(width, height);
  const scale = Math.min(2, bySide, Math.sqrt(MOST_PIXELS / (width * height)));
  const canvas = document.createElement("canvas");
  sheet.paint(CanvasPainter.on(canvas, width, height, scale));
  return new Promise((resolve, reject) => {
    canvas.toBlob((blob) =>
      blob ? resolve(blob) : reject(new Error("The PNG could not be made.")),
    );
  });
}
