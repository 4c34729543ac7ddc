import { type ReactNode, useState } from "react";
import { usePreferences, useTheme } from "../state/preferences";
import { useShortcut, useShortcuts } from "../state/shortcuts";
import { Dialog } from "./Dialog";
import { IconButton } from "./Icon";

const KEY_NAMES: Record<string, string> = {
  ArrowLeft: "←",
  ArrowRight: "→",
  " ": "Space",
  Escape: "Esc",
};

/** The top bar of every page. */
export function Header({ children }: { children: ReactNode }) {
  const other = useTheme() === "dark" ? "light" : "dark";
  const [showsKeys, setShowsKeys] = useState(false);
  useShortcut("?", "List the keys", () => setShowsKeys(true));
  return (
    <header className="bar header">
      {children}
      <IconButton
        icon="theme"
        label={`Use the ${other} theme`}
        onClick={() => usePreferences.setState({ theme: other })}
      />
      <IconButton icon="keys" label="Keys" hint="?" onClick={() => setShowsKeys(true)} />
      {showsKeys && <KeyList onClose={() => setShowsKeys(false)} />}
    </header>
  );
}

function KeyList({ onClose }: { onClose(): void }) {
  const shortcuts = useShortcuts().toSorted((a, b) => a.label.localeCompare(b.label));
  return (
    <Dialog label="Keys" onClose={onClose}>
      <h2>
        Keys
        <IconButton icon="close" label="Close" onClick={onClose} />
      </h2>
      <dl className="key-list">
        {shortcuts.map(({ key, label }) => (
          <div key={key}>
            <dt>
              {key.split(/\+(?=.)/).map((part) => (
                <kbd key={part}>{KEY_NAMES[part] ?? part}</kbd>
              ))}
            </dt>
            <dd>{label}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
