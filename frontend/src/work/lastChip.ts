/** The chip of the last run, which this browser offers for the next model. */

import { create } from "zustand";
import { persist } from "zustand/middleware";
import type { GraphInfo, Schemas } from "../api/client";

const lastChip = create(persist<{ name?: string }>(() => ({}), { name: "passlens-chip" }));

export function rememberChip(name: string | undefined): void {
  lastChip.setState({ name });
}

/** A compiled model keeps its own chip. */
export function firstChip(graph: GraphInfo, targets: readonly Schemas["TargetInfo"][]): string {
  const isOpen =
    graph.transdata === 0 &&
    targets.some(({ name, is_default }) => is_default && name === graph.default_target);
  const last = targets.find(({ name }) => name === lastChip.getState().name);
  return isOpen && last ? last.name : graph.default_target;
}
