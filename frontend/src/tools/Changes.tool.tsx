import type { Scene } from "../state/scene";
import { useShortcut } from "../state/shortcuts";
import { goToChange } from "../state/viewer";
import { counted, number } from "../ui/text";
import type { Tool } from "../viewer/parts";
import "./changes.css";

/** Goes from change to change within a range of steps, or within one large step. */
function Changes({ scene: { changes, change } }: { scene: Scene }) {
  const go = (by: 1 | -1) => {
    const from = change ?? (by > 0 ? -1 : 0);
    if (changes.length > 0) goToChange((from + by + changes.length) % changes.length);
  };
  useShortcut("n", "Go to the next change of those compared", () => go(1));
  useShortcut("N", "Go to the previous change", () => go(-1));
  if (changes.length < 2) return null;
  return (
    <span className="change-stepper">
      <button
        type="button"
        aria-label="Previous change"
        title="Previous change (N)"
        onClick={() => go(-1)}
      >
        ↑
      </button>
      <output aria-label="Change">
        {change === null
          ? counted(changes.length, "change")
          : `Change ${number(change + 1)} of ${number(changes.length)}`}
      </output>
      <button type="button" aria-label="Next change" title="Next change (n)" onClick={() => go(1)}>
        ↓
      </button>
    </span>
  );
}

export default { bar: "reason", order: 90, Content: Changes } satisfies Tool;
