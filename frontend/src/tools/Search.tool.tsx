import { type KeyboardEvent, useDeferredValue, useMemo, useState } from "react";
import type { Node } from "../graph/model";
import { portText } from "../graph/ports";
import type { Scene } from "../state/scene";
import { useShortcut } from "../state/shortcuts";
import { goToNode } from "../state/viewer";
import { inGraphOrder } from "../trace/replay";
import { SEARCH_FIELDS, search } from "../trace/search";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { counted } from "../ui/text";
import { VirtualList } from "../ui/VirtualList";
import type { Tool } from "../viewer/parts";

function Search({ scene }: { scene: Scene }) {
  const [isOpen, setOpen] = useState(false);
  const [query, setQuery] = useState("");
  useShortcut("/", "Find a node", () => setOpen(true));
  return (
    <>
      <button
        type="button"
        className="search-button"
        aria-label="Search"
        onClick={() => setOpen(true)}
      >
        <Icon name="search" />
        <span>Search</span>
        <kbd>/</kbd>
      </button>
      {isOpen && (
        <Finder scene={scene} query={query} onQuery={setQuery} onClose={() => setOpen(false)} />
      )}
    </>
  );
}

interface FinderProps {
  scene: Scene;
  query: string;
  onQuery(query: string): void;
  onClose(): void;
}

function Finder({ scene: { span, step }, query, onQuery, onClose }: FinderProps) {
  const nodes = useMemo(() => inGraphOrder(span.tableAt(step)), [span, step]);
  const searched = useDeferredValue(query);
  const found = useMemo(() => search(nodes, searched), [nodes, searched]);
  const [current, setCurrent] = useState(0);
  const choose = (node: Node | undefined) => {
    if (!node) return;
    onClose();
    goToNode(node.name);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter") choose((searched === query ? found : search(nodes, query))[current]);
    else if (event.key === "ArrowDown")
      setCurrent(Math.max(0, Math.min(current + 1, found.length - 1)));
    else if (event.key === "Escape") onClose();
    else if (event.key === "ArrowUp") setCurrent(Math.max(current - 1, 0));
    else return;
    event.preventDefault();
  };
  return (
    <Dialog label="Find a node" className="finder" onClose={onClose}>
      <input
        type="search"
        aria-label="Search nodes"
        placeholder="Name, op, format, dtype or scope"
        spellCheck={false}
        value={query}
        onFocus={({ target }) => target.select()}
        onKeyDown={onKeyDown}
        onChange={({ target }) => {
          onQuery(target.value);
          setCurrent(0);
        }}
      />
      <VirtualList label="Matches" count={found.length} rowHeight={26} current={current}>
        {(index) => {
          const { op, name, outputs } = found[index];
          return (
            <button
              type="button"
              className="row"
              aria-current={index === current}
              onClick={() => choose(found[index])}
            >
              <strong className="clip">{op}</strong>
              <span className="clip">{name}</span>
              <span className="mono muted">{outputs?.[0] && portText(outputs[0])}</span>
            </button>
          );
        }}
      </VirtualList>
      <p className="hint">
        <span role="status">{searched.trim() && counted(found.length, "match", "matches")}</span>
        <span>
          Narrow a word with <code>{SEARCH_FIELDS.map((field) => `${field}:`).join(" ")}</code>
        </span>
      </p>
    </Dialog>
  );
}

export default { bar: "header", order: 10, Content: Search } satisfies Tool;
