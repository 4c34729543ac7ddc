/** The label at one end of an edge: format, dtype and shape. */

import type { Slot } from "../../graph/diagram";
import type { Port } from "../../graph/model";
import { BLANK, isBlank, isTensor, physical, portText } from "../../graph/ports";
import { BOLD_CODE, textWidth } from "../../graph/text";
import { kindLine, lineWidth, shapeLine, WARNING } from "../../graph/wording";
import { overlaps, type Rect } from "../drawing/geometry";
import type { Painter } from "../painters/painter";
import { type Edge, portOf, targetOf } from "./edges";
import { paintLine, paintWarning } from "./glyphs";
import { formatColor, mix } from "./palette";
import { LEAST_TEXT_PIXELS, type Pane } from "./pane";

const LARGE_WARNING = 2.2;
const LARGEST_FORMAT = 18;

export function paintLabel(
  painter: Painter,
  pane: Pane,
  edge: Edge,
  slot: Slot,
  end: "given" | "expected",
): void {
  const { drawing, palette, frame } = pane.picture;
  const [port, room] = [edge[end], drawing.labelRect(slot)];
  if (!port || !overlaps(room, pane.view)) return;
  const warns = end === "expected" && !isBlank(edge.given ?? BLANK);
  const kind = warns ? [WARNING, ...kindLine(port)] : kindLine(port);
  const shape = shapeLine(port);
  const width = Math.max(lineWidth(kind), lineWidth(shape));
  if (width === 0 || width > room.width) return;
  pane.labels.push(room);
  if (pane.detail !== "full") {
    paintFromAfar(painter, pane, port, warns, room);
    return;
  }

  const top = room.y + (slot === edge.link.from ? 4 : 1);
  const label = { x: room.x, y: top, width, height: 24 };
  const other = portOf(frame[edge.side === "after" ? "before" : "after"], edge.link, end);
  if (other && other !== port && portText(other) !== portText(port)) {
    const highlight = { ...label, x: label.x - 2, width: width + 5 };
    painter.box(highlight, 3, mix(palette.background, palette.changed, 0.17));
  }
  paintLine(painter, palette, kind, room.x, top + 6.5);
  paintLine(painter, palette, shape, room.x, top + 18);
  pane.hits.push({ target: targetOf(edge), box: edge.link.to.box, shape: label });
}

/** Only the warning, or else the format, as large as it fits. */
function paintFromAfar(painter: Painter, pane: Pane, port: Port, warns: boolean, room: Rect) {
  const { palette } = pane.picture;
  const y = room.y + room.height / 2;
  if (warns) paintWarning(painter, palette, room.x + 5 * LARGE_WARNING, y, LARGE_WARNING);
  if (warns || !isTensor(port)) return;
  const { format } = physical(port);
  const fitting = (BOLD_CODE.size * room.width) / textWidth(format, BOLD_CODE);
  const size = Math.floor(Math.min(LARGEST_FORMAT, fitting));
  if (size < LEAST_TEXT_PIXELS * pane.pixel) return;
  painter.text(format, room.x, y, { ...BOLD_CODE, size }, formatColor(format, palette.theme));
}
