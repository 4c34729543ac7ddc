import {
  type MouseEvent,
  type PointerEvent,
  type Ref as ReactRef,
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import type { Ref } from "../../graph/model";
import type {
  DiagramSource,
  EdgeSelection,
  Frame,
  Heat,
  Mode,
  Selection,
  ViewOptions,
} from "../../graph/view";
import "../canvas.css";
import { toPng } from "../export/png";
import { toSvg } from "../export/sheet";
import { paletteVariables, type Theme } from "../paint/palette";
import type { Target } from "../paint/pane";
import type { Camera } from "./camera";
import { CanvasController, type PaintReport } from "./controller";
import { describe } from "./describe";
import { Legend } from "./Legend";
import { NodeList } from "./NodeList";
import { type Tip, Tooltip } from "./Tooltip";

export interface GraphViewHandle {
  /** Centre a node at a readable zoom, as soon as it is laid out. */
  reveal(id: number): void;
  moveTo(camera: Camera): void;
  /** Go to one end of an edge, and select it. */
  follow(edge: EdgeSelection, end: "producer" | "consumer"): void;
  /** Lay out a source that is likely to be shown next. */
  prepare(source: DiagramSource): void;
  fit(): void;
  zoomBy(factor: number): void;
  exportSvg(extent: "view" | "graph"): Blob;
  exportPng(extent: "view" | "graph"): Promise<Blob>;
}

export interface GraphViewProps {
  /** A new `source` or `options` object means a new layout; a new `frame` only a repaint. */
  source: DiagramSource;
  options: ViewOptions;
  frame: Frame;
  /** The nodes that the camera goes to, whenever this is a new list. */
  subject: readonly number[];
  mode: Mode;
  theme: Theme;
  selection: Selection | null;
  heat?: Heat | null;
  failed?: number | null;
  captions?: readonly [string, string];
  onSelect(selection: Selection | null): void;
  onEnterSubgraph(owner: Ref): void;
  onOpenBlock(path: string, open: boolean): void;
  /** Called once for each source, options, frame and mode, after it is painted. */
  onPainted(frame: Frame): void;
  onCamera(camera: Camera, isChosen: boolean): void;
  ref?: ReactRef<GraphViewHandle>;
}

const ZOOM_STEP = 1.4;

export function GraphView(props: GraphViewProps) {
  const { source, options, frame, subject, mode, theme, selection } = props;
  const { captions = ["Before", "After"] } = props;
  const root = useRef<HTMLDivElement>(null);
  const controller = useRef<CanvasController>(null);
  const clicked = useRef<Target>(undefined);
  const [report, setReport] = useState<PaintReport>();
  const [tip, setTip] = useState<Tip>();
  const heat = useMemo(() => withLargest(props.heat), [props.heat]);
  const failed = props.failed ?? null;

  useLayoutEffect(() => {
    const [before, after, minimap] = root.current?.querySelectorAll("canvas") ?? [];
    const created = new CanvasController([before, after], minimap, setReport);
    controller.current = created;
    return () => created.dispose();
  }, []);
  useLayoutEffect(() => {
    controller.current?.show({
      source,
      options,
      frame,
      subject,
      mode,
      theme,
      selection,
      heat,
      failed,
    });
  }, [source, options, frame, subject, mode, theme, selection, heat, failed]);

  const shown = report?.shown;
  const laidOut = shown?.source === source && shown.options === options && shown.mode === mode;
  const painted = laidOut && shown.frame === frame;
  const announce = useEffectEvent(props.onPainted);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each of these is a new picture.
  useLayoutEffect(() => {
    if (painted) announce(frame);
  }, [painted, source, options, frame, mode]);
  const tellCamera = useEffectEvent(props.onCamera);
  useLayoutEffect(() => {
    if (report) tellCamera(report.camera, report.isChosen);
  }, [report]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a tip is about one picture.
  useEffect(() => setTip(undefined), [frame, options]);

  const follow: GraphViewHandle["follow"] = (edge, end) => {
    const id = controller.current?.endOf(edge, end);
    if (id === undefined) return;
    props.onSelect({ kind: "node", id });
    controller.current?.reveal(id);
  };
  useImperativeHandle(props.ref, () => {
    const current = () => controller.current as CanvasController;
    return {
      follow,
      reveal: (id) => current().reveal(id),
      moveTo: (camera) => current().moveTo(camera),
      prepare: (next) => current().prepare(next),
      fit: () => current().fit(),
      zoomBy: (factor) => current().zoomBy(factor),
      exportSvg: (extent) =>
        new Blob([toSvg(current().sheet(extent, captions))], { type: "image/svg+xml" }),
      exportPng: async (extent) => toPng(current().sheet(extent, captions)),
    };
  });

  const choose = (target: Target | undefined) => {
    if (target?.kind === "subgraph") props.onEnterSubgraph(target.owner);
    else if (target?.kind !== "block") props.onSelect(target ?? null);
    else if (target.isRepeat || !target.box) props.onOpenBlock(target.path, Boolean(target.box));
  };
  const open = (target: Target | undefined) => {
    if (target?.kind === "block") props.onOpenBlock(target.path, Boolean(target.box));
    else if (target?.kind === "edge") {
      follow(target, controller.current?.isOnScreen(target.id) ? "producer" : "consumer");
    } else if (target?.kind === "node" && frame.after(target.id)?.subgraphs?.length) {
      props.onEnterSubgraph([target.id, 0]);
    }
  };
  const targetAt = (canvas: number, { nativeEvent }: MouseEvent) =>
    controller.current?.hitAt(canvas, nativeEvent.offsetX, nativeEvent.offsetY)?.target;
  const point = (target: Target | undefined, event: MouseEvent) => {
    const picture = controller.current?.picture();
    controller.current?.hover(target);
    setTip(
      target && picture && { lines: describe(target, picture), x: event.clientX, y: event.clientY },
    );
  };
  const onMinimap = (event: PointerEvent<HTMLCanvasElement>) => {
    if (event.buttons !== 1) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    controller.current?.jumpOnMinimap(event.nativeEvent.offsetX, event.nativeEvent.offsetY);
  };

  return (
    <div ref={root} className="graph-view" data-testid="graph-view" style={paletteVariables(theme)}>
      {captions.map((caption, canvas) => (
        <div
          key={canvas === 0 ? "before" : "after"}
          className="graph-pane"
          hidden={canvas === 0 && mode !== "split"}
        >
          <canvas
            tabIndex={canvas - 1}
            aria-label="Graph. The list that follows holds its visible nodes."
            style={{ cursor: tip && "pointer" }}
            onPointerDown={(event) => event.currentTarget.focus({ preventScroll: true })}
            onClick={(event) => {
              // The first click may have opened a block, and put something else under the pointer.
              if (event.detail > 1) return;
              clicked.current = targetAt(canvas, event);
              choose(clicked.current);
            }}
            onDoubleClick={() => open(clicked.current)}
            onPointerMove={(event) =>
              point(event.buttons ? undefined : targetAt(canvas, event), event)
            }
            onPointerLeave={(event) => point(undefined, event)}
            onWheel={(event) => point(undefined, event)}
          />
          {mode === "split" && <span className="graph-caption">{caption}</span>}
        </div>
      ))}
      <NodeList
        nodes={report?.nodes ?? []}
        selection={selection}
        onFocus={(target) => controller.current?.hover(target)}
        onChoose={(target) => (target.kind === "block" ? open(target) : choose(target))}
      />
      <canvas
        className="graph-minimap"
        hidden
        onPointerDown={onMinimap}
        onPointerMove={onMinimap}
      />
      {report && <Legend formats={report.drawing.plan.formats} theme={theme} heat={heat} />}
      <div className="graph-zoom">
        <button
          type="button"
          aria-label="Zoom out"
          title="Zoom out (-, or Ctrl and the wheel)"
          onClick={() => controller.current?.zoomBy(1 / ZOOM_STEP)}
        >
          −
        </button>
        <button
          type="button"
          aria-label="Zoom in"
          title="Zoom in (+, or Ctrl and the wheel)"
          onClick={() => controller.current?.zoomBy(ZOOM_STEP)}
        >
          +
        </button>
        <button
          type="button"
          title="Show the whole graph (0)"
          onClick={() => controller.current?.fit()}
        >
          Fit
        </button>
      </div>
      {!laidOut && <p className="graph-note graph-busy">Laying out…</p>}
      {laidOut && report?.drawing.plan.boxes.length === 0 && (
        <p className="graph-note">
          {source.nodes.length === 0
            ? "This graph has no nodes."
            : "There are no nodes to show here."}
        </p>
      )}
      {tip && <Tooltip {...tip} />}
    </div>
  );
}

function withLargest(heat: Heat | null | undefined) {
  if (!heat) return null;
  let largest = Number.MIN_VALUE;
  for (const value of heat.values.values())
    if (Number.isFinite(value)) largest = Math.max(largest, value);
  return { ...heat, largest };
}
