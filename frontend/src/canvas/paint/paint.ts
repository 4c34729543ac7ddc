import type { Rect } from "../drawing/geometry";
import type { Painter } from "../painters/painter";
import { paintRegions, paintRegionTitles } from "./paintBlocks";
import { paintBoxes } from "./paintBoxes";
import { paintLinks } from "./paintLinks";
import { Pane, type Picture } from "./pane";

/** From far away, one of the boxes that lie within this many pixels stands for them all. */
const GRAIN = 6;
const LINK_GRAIN = 3;

/** Paint the part `view` of one side of a picture. The cost is that of what is in view. */
export function paintPane(
  painter: Painter,
  picture: Picture,
  side: Pane["side"],
  view: Rect,
  onto: Rect,
): Pane {
  const pane = new Pane(picture, side, view, onto.width / view.width);
  const pixel = pane.detail === "shapes" ? pane.pixel : 0;
  painter.box(onto, 0, picture.palette.background);
  painter.window(view, onto, () => {
    paintRegions(painter, pane);
    paintLinks(painter, pane, LINK_GRAIN * pixel);
    paintBoxes(painter, pane, GRAIN * pixel);
    for (const paint of pane.lastly) paint();
    paintRegionTitles(painter, pane);
  });
  return pane;
}
