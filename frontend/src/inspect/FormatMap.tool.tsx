import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { sizeText } from "../graph/tally";
import type { Scene } from "../state/scene";
import { goToNode, useViewer } from "../state/viewer";
import { isUnderWay } from "../trace/records";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/Icon";
import { Segments } from "../ui/Segments";
import { counted, messageOf, number } from "../ui/text";
import type { Tool } from "../viewer/parts";
import { useOpened } from "../work/opened";
import { MapDrawing } from "./MapDrawing";
import type { Crossing, FormatMap } from "./mapLayout";
import { formatMapQuery } from "./requests";
import "./formatMap.css";

/** More regions than this would be slow to draw, and nobody could read them. */
const MOST_REGIONS = 400;

function headline({ crossings }: FormatMap): string {
  const sum = (key: "count" | "bytes" | "dynamic") =>
    crossings.reduce((total, each) => total + each[key], 0);
  const total = { count: sum("count"), bytes: sum("bytes"), dynamic: sum("dynamic") };
  if (!total.count) return "No TransData runs at inference.";
  return `${number(total.count)} TransData at each inference: ${sizeText(total.bytes, total.dynamic)}. An arrow gives its bytes (and count).`;
}

function firstPart({ regions, crossings }: FormatMap): FormatMap {
  const isShown = (each: Crossing) => Math.max(each.source, each.target) < MOST_REGIONS;
  return { regions: regions.slice(0, MOST_REGIONS), crossings: crossings.filter(isShown) };
}

function MapAt({ step, onClose }: { step: number; onClose(): void }) {
  const { data: map, error } = useQuery(formatMapQuery(useOpened(), step));
  if (!map) return <p className="hint">{error ? messageOf(error) : "Finding the regions…"}</p>;
  if (map.crossings.length === 0 && map.regions.every(({ format }) => format === "plain")) {
    return <p>No node works in a packed format here. Formats are chosen by a run's passes.</p>;
  }
  const choose = (nodes: readonly string[]) => {
    onClose();
    goToNode(nodes[0], step);
  };
  return (
    <>
      <p className="hint">
        {headline(map)} Click to go to the nodes.
        {map.regions.length > MOST_REGIONS &&
          ` Shown are the first ${MOST_REGIONS} of ${counted(map.regions.length, "region")}.`}
      </p>
      <div className="map-scroller">
        <MapDrawing map={firstPart(map)} onChoose={choose} />
      </div>
    </>
  );
}

function MapDialog({ scene, onClose }: { scene: Scene; onClose(): void }) {
  const { steps, status } = useViewer((state) => state.summary);
  const [scope, setScope] = useState<"result" | "step">("result");
  const hasResult = !isUnderWay(status);
  return (
    <Dialog label="Format map" className="map-dialog" onClose={onClose}>
      <h2>
        Format map
        {hasResult && scene.step !== steps && (
          <Segments
            label="Which graph"
            choices={{ result: "Result", step: "This step" }}
            value={scope}
            onChange={setScope}
          />
        )}
        <IconButton icon="close" label="Close" onClick={onClose} />
      </h2>
      <MapAt step={hasResult && scope === "result" ? steps : scene.step} onClose={onClose} />
    </Dialog>
  );
}

function FormatMapTool({ scene }: { scene: Scene }) {
  const { graph, run } = useOpened();
  const [isOpen, setOpen] = useState(false);
  if (!run && !graph?.transdata) return null;
  return (
    <>
      <button
        type="button"
        className="quiet"
        title="The model as its regions of one format, and the TransData between them"
        onClick={() => setOpen(true)}
      >
        Format map
      </button>
      {isOpen && <MapDialog scene={scene} onClose={() => setOpen(false)} />}
    </>
  );
}

export default { bar: "stage", order: 40, Content: FormatMapTool } satisfies Tool;
