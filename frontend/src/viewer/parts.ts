/** The viewer's panels and toolbar items. Each is one file, and is found by its name. */

import type { ComponentType } from "react";
import type { Scene } from "../state/scene";
import type { ViewerState } from "../state/viewer";

/** A tab of the right column: a `*.panel.tsx` whose default export this is. */
export interface Panel {
  readonly id: string;
  readonly title: string;
  readonly order: number;
  readonly isOffered?: (state: ViewerState) => boolean;
  /** A count beside the title. */
  readonly badge?: (state: ViewerState) => number;
  readonly Content: ComponentType<{ scene: Scene }>;
}

/** An item of a bar: a `*.tool.tsx` whose default export this is. */
export interface Tool {
  readonly bar: "header" | "stage" | "transport";
  readonly order: number;
  readonly Content: ComponentType<{ scene: Scene }>;
}

function inOrder<T extends { order: number }>(modules: Record<string, T>): T[] {
  return Object.values(modules).sort((a, b) => a.order - b.order);
}

export const PANELS = inOrder(
  import.meta.glob<Panel>("../panels/*.panel.tsx", { eager: true, import: "default" }),
);
export const TOOLS = inOrder(
  import.meta.glob<Tool>("../tools/*.tool.tsx", { eager: true, import: "default" }),
);
