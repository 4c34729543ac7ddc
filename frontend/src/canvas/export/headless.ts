/** The script behind `passlens convert -o graph.svg`. It needs no browser; see docs/layout.md. */

import type { Node, OpTable, Ref } from "../../graph/model";
import { planDiagram } from "../../graph/plan";
import { DEFAULT_OPTIONS, stillFrame } from "../../graph/view";
import { layOut } from "../../layout/layout";
import { Drawing } from "../drawing/drawing";
import { PALETTES } from "../paint/palette";
import { sheetOf, stacked, toSvg, wholeGraph } from "./sheet";

/** `request` is JSON: `{nodes, ops}`. The result is an SVG of the graph, then of each subgraph. */
export function drawSvg(request: string): string {
  const { nodes, ops } = JSON.parse(request) as { nodes: Node[]; ops: OpTable };
  const frame = stillFrame(nodes);
  const sheet = (shown: Node[], owner: Ref | null, captions: string[]) => {
    const plan = planDiagram({ nodes: shown, steps: [], owner, ops }, DEFAULT_OPTIONS, false);
    const picture = {
      drawing: new Drawing(plan, layOut(plan.input)),
      frame,
      palette: PALETTES.light,
    };
    return sheetOf(picture, "single", captions, wholeGraph(picture), 1);
  };

  const subgraphs = new Map<string, { owner: Ref; members: Set<Node> }>();
  for (const node of nodes) {
    if (!node.owner) continue;
    const subgraph = subgraphs.get(String(node.owner)) ?? { owner: node.owner, members: new Set() };
    subgraphs.set(String(node.owner), subgraph);
    const sources = (node.inputs ?? []).flatMap(
      ({ source }) => (source && frame.after(source[0])) ?? [],
    );
    for (const member of [...sources, node]) subgraph.members.add(member);
  }
  const inner = [...subgraphs.values()].map(({ owner, members }) => {
    const holder = frame.after(owner[0]);
    return sheet([...members], owner, [`${holder?.name}: ${holder?.subgraphs?.[owner[1]]}`]);
  });
  return toSvg(stacked([sheet(nodes, null, []), ...inner], PALETTES.light.background));
}
