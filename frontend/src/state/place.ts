/** All that the address says: the view, and where in it the user is. */

import { formatView, parseView, type View } from "./view";

/** The point of the layout at the middle of the panes, and the zoom. */
export interface Camera {
  readonly x: number;
  readonly y: number;
  readonly zoom: number;
}

export interface Place {
  readonly view: View;
  /** With "step" it is on the step's change. With null it is on the selected node, if any. */
  readonly camera: Camera | "step" | null;
  /** The inspector's tab; null lets the step choose it. */
  readonly tab: string | null;
  /** The id of a stored profile. */
  readonly profile: string | null;
}

const NO_TAB = "auto";

function usualTab({ node }: View): string {
  return node === null ? NO_TAB : "node";
}

export function parsePlace(query: string): Place {
  const params = new URLSearchParams(query);
  const view = parseView(query);
  const tab = params.get("tab") ?? usualTab(view);
  return {
    view,
    camera: parseCamera(params.get("camera") ?? ""),
    tab: tab === NO_TAB ? null : tab,
    profile: params.get("profile"),
  };
}

function parseCamera(text: string): Place["camera"] {
  if (text === "step") return text;
  const [x, y, zoom] = text.split("_").map(Number);
  return [x, y, zoom].every(Number.isFinite) && zoom > 0 ? { x, y, zoom } : null;
}

export function formatPlace({ view, camera, tab, profile }: Place, hasSteps: boolean): string {
  const params = new URLSearchParams(formatView(view, hasSteps));
  if ((tab ?? NO_TAB) !== usualTab(view)) params.set("tab", tab ?? NO_TAB);
  if (profile !== null) params.set("profile", profile);
  if (camera === "step") {
    if (view.node !== null) params.set("camera", camera);
  } else if (camera) {
    const { x, y, zoom } = camera;
    params.set("camera", [Math.round(x), Math.round(y), Number(zoom.toPrecision(4))].join("_"));
  }
  const query = params.toString();
  return query && `?${query}`;
}
