import { type PointerEvent, type ReactNode, useRef } from "react";
import { usePreferences } from "../state/preferences";
import { useShortcut } from "../state/shortcuts";

const NARROWEST = 180;

interface Props {
  side: "left" | "right";
  label: string;
  children: ReactNode;
}

/** A side column. Dragging its edge resizes it, and dragging it shut hides it. */
export function Column({ side, label, children }: Props) {
  const width = usePreferences((preferences) => preferences[side]);
  const setWidth = (value: number | null) => usePreferences.setState({ [side]: value });
  const toggle = () => setWidth(width === 0 ? null : 0);
  const wasDragged = useRef(false);
  const drag = ({ currentTarget, pointerId, clientX, movementX }: PointerEvent) => {
    if (!currentTarget.hasPointerCapture(pointerId) || movementX === 0) return;
    wasDragged.current = true;
    const wanted = side === "left" ? clientX : innerWidth - clientX;
    setWidth(wanted < NARROWEST / 2 ? 0 : Math.max(wanted, NARROWEST));
  };
  useShortcut(side === "left" ? "[" : "]", `Show or hide the ${label.toLowerCase()}`, toggle);
  return (
    <aside className={`column ${side}`} aria-label={label} style={{ width: width ?? undefined }}>
      {width !== 0 && children}
      <button
        type="button"
        className={width === 0 ? "splitter shut" : "splitter"}
        aria-label={`${width === 0 ? "Show" : "Hide"} the ${label.toLowerCase()}`}
        title="Drag to resize; click to show or hide"
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={drag}
        onClick={() => {
          if (!wasDragged.current) toggle();
          wasDragged.current = false;
        }}
      />
    </aside>
  );
}
