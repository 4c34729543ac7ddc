import { type MouseEvent, type ReactNode, useId, useRef } from "react";

interface Props {
  label: ReactNode;
  title: string;
  children: ReactNode;
}

const MARGIN = 8;

/** A button that opens a popover. A click on a `.menu-item` inside closes it. */
export function Menu({ label, title, children }: Props) {
  const id = useId();
  const popover = useRef<HTMLDivElement>(null);
  const place = ({ currentTarget }: MouseEvent) => {
    const { bottom, left, right } = currentTarget.getBoundingClientRect();
    const opensLeftwards = left > innerWidth / 2;
    Object.assign(popover.current?.style ?? {}, {
      top: `${bottom + 4}px`,
      left: opensLeftwards ? "auto" : `${left}px`,
      right: opensLeftwards ? `${Math.max(MARGIN, innerWidth - right)}px` : "auto",
      maxHeight: `${innerHeight - bottom - 2 * MARGIN}px`,
    });
  };
  const closeOnChoice = ({ target }: MouseEvent) => {
    if ((target as Element).closest(".menu-item")) popover.current?.hidePopover();
  };
  return (
    <>
      <button type="button" className="quiet" title={title} popoverTarget={id} onClick={place}>
        {label}
      </button>
      <div ref={popover} id={id} popover="auto" className="menu" onClickCapture={closeOnChoice}>
        {children}
      </div>
    </>
  );
}
