/** Keeping the user's place in the address, and jumps in the browser's history. */

import { onReturn, pushQuery, replaceQuery } from "./address";
import { formatPlace, type Place, parsePlace } from "./place";
import { subgraphKey } from "./scene";
import { onJump, showPlace, useCamera, useViewer } from "./viewer";

/** `isExact` spells out a camera that the user did not move, too. */
function currentQuery(isExact = false): string {
  const { summary, view, scene, hasLeftNode, panel, profile } = useViewer.getState();
  const { camera, isChosen } = useCamera.getState();
  // A subgraph that was reached by following the step is spelled out, like one that was chosen.
  const isPlaced = scene?.view === view && scene.span.hasSubgraphs;
  const inside = isPlaced ? subgraphKey(scene, scene.source.owner) : view.inside;
  const place: Place = {
    view: { ...view, inside },
    camera: ((isChosen || isExact) && camera) || (hasLeftNode ? "step" : null),
    tab: panel,
    profile,
  };
  return formatPlace(place, summary.passes.length > 0);
}

/** Rewrite the address whenever the place changes, until the returned function is called. */
export function keepPlaceInAddress(): () => void {
  const path = location.pathname;
  let isJumping = false;
  const write = () => {
    if (useViewer.getState().trace && location.pathname === path && !isJumping)
      replaceQuery(currentQuery());
  };
  onJump((move) => {
    if (isJumping) return move();
    const [left, before] = [currentQuery(true), currentQuery()];
    isJumping = true;
    try {
      move();
    } finally {
      isJumping = false;
    }
    if (currentQuery() !== before) pushQuery(left, currentQuery());
  });
  onReturn(() => showPlace(parsePlace(location.search)));
  const stops = [useViewer.subscribe(write), useCamera.subscribe(write)];
  return () => {
    for (const stop of stops) stop();
    onJump(null);
    onReturn(null);
  };
}
