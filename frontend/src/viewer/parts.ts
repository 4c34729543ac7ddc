/** The parts that make up the viewer. Each is one file, anywhere in `src`, found by its name. */

import type { ComponentType } from "react";
import type { Node } from "../graph/model";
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
  readonly bar: "header" | "reason" | "stage" | "transport";
  readonly order: number;
  readonly Content: ComponentType<{ scene: Scene }>;
}

/** A part of the Node panel: a `*.section.tsx` whose default export this is. */
export interface NodeSection {
  /** Below 0 it comes before the node's ports, and otherwise after its attributes. */
  readonly order: number;
  readonly Content: ComponentType<{ scene: Scene; node: Node }>;
}

/** An entry of the Export menu: a `*.export.ts` whose default export is a list of these. */
export interface ExportFormat {
  readonly label: string;
  readonly order: number;
  readonly isOffered?: (scene: Scene) => boolean;
  /** `stem` is a name for the file, without its extension. */
  save(scene: Scene, stem: string): unknown;
}

export function inOrder<T extends { order: number }>(modules: Record<string, T | T[]>): T[] {
  return (Object.values(modules).flat() as T[]).sort((a, b) => a.order - b.order);
}
