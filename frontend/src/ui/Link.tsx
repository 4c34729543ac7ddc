import type { ComponentProps, MouseEvent } from "react";
import { navigate } from "../state/address";

/** A link to another page of PassLens, followed without a reload. */
export function Link({ href, ...props }: ComponentProps<"a"> & { href: string }) {
  const follow = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate(href);
  };
  return <a href={href} onClick={follow} {...props} />;
}
