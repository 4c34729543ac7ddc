/** The first drawing of a page spends half its time on compiling code and loading fonts. */

import type { Node, OpTable } from "../../graph/model";
import { planDiagram } from "../../graph/plan";
import { DEFAULT_OPTIONS, stillFrame } from "../../graph/view";
import { layOut } from "../../layout/layout";
import { Drawing } from "../drawing/drawing";
import { paintPane } from "../paint/paint";
import { PALETTES } from "../paint/palette";
import { CanvasPainter } from "../painters/canvasPainter";

const NODES = 3000;
const LAYER = 30;
const PORT = { dtype: "float32", shape: [8, 8], format: "ND" };
let isWarm = false;

/** Draw a made-up model off the screen, once, while the user has not yet chosen a real one. */
export function warmUp(ops: OpTable): void {
  if (isWarm) return;
  isWarm = true;
  // Parsed, so that its objects are laid out like those that the server sends.
  const nodes: Node[] = JSON.parse(JSON.stringify(Array.from({ length: NODES }, madeUpNode)));
  const blocks = { start: "by size", toggled: ["layer1"], revealed: [] } as const;
  const source = { nodes, steps: [], owner: null, ops };
  const plan = planDiagram(source, { ...DEFAULT_OPTIONS, blocks }, false);
  const drawing = new Drawing(plan, layOut(plan.input));
  const picture = { drawing, frame: stillFrame(nodes), palette: PALETTES.light };
  const painter = CanvasPainter.on(document.createElement("canvas"), 1, 1, 1);
  paintPane(painter, picture, "after", drawing.bounds, drawing.bounds);
}

/** A chain of layers, in which each weight is followed by two ops. */
function madeUpNode(_: unknown, id: number): Node {
  const [name, outputs] = [`node${id}`, [PORT]];
  const reading = (...ids: number[]) =>
    ids.filter((each) => each >= 0).map((each) => ({ source: [each, 0] as const, port: PORT }));
  if (id % 3 === 0) return { id, name, op: "Const", outputs, constant: {}, synthetic: true };
  const [op, inputs] =
    id % 3 === 1 ? ["MatMul", reading(id - 2, id - 1)] : ["Relu", reading(id - 1)];
  const scope = `layer${Math.floor(id / LAYER)}/part${id % LAYER < LAYER / 2 ? "A" : "B"}`;
  return { id, name, op, inputs, outputs, scope };
}
