import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useEffect, useRef } from "react";

interface Props {
  label: string;
  count: number;
  rowHeight: number;
  /** The row that is kept in view. */
  current?: number;
  className?: string;
  children(index: number): ReactNode;
}

/** A scrolling list of equally high rows, of which only the visible ones are in the document. */
export function VirtualList({ label, count, rowHeight, current, className = "", children }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 4,
    scrollPaddingStart: rowHeight,
    scrollPaddingEnd: rowHeight,
    useFlushSync: false,
  });
  useEffect(() => {
    if (current !== undefined && current >= 0) rows.scrollToIndex(current);
  }, [rows, current]);
  return (
    <div ref={scroller} className={`virtual-list ${className}`}>
      <ul aria-label={label} style={{ height: count * rowHeight }}>
        {rows.getVirtualItems().map(({ index, start }) => (
          <li key={index} style={{ top: start, height: rowHeight }}>
            {children(index)}
          </li>
        ))}
      </ul>
    </div>
  );
}
