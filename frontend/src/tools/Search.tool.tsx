import { type KeyboardEvent, useDeferredValue, useEffect, useMemo, useState } from "react";
import type { Node } from "../graph/model";
import { portText } from "../graph/ports";
import type { Scene } from "../state/scene";
import { closeSearch, openSearch, useSearch } from "../state/search";
import { useShortcut } from "../state/shortcuts";
import { goToNode, goToStep, useViewer } from "../state/viewer";
import { inGraphOrder } from "../trace/replay";
import { SEARCH_FIELDS, search } from "../trace/search";
import { Clipped } from "../ui/Clipped";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { counted, number } from "../ui/text";
import { VirtualList } from "../ui/VirtualList";
import type { Tool } from "../viewer/parts";

function Search({ scene }: { scene: Scene }) {
  const isOpen = useSearch((state) => state.isOpen);
  useShortcut("/", "Find a node", () => openSearch());
  useEffect(() => closeSearch, []);
  return (
    <>
      <button
        type="button"
        className="search-button"
        aria-label="Search"
        onClick={() => openSearch()}
      >
        <Icon name="search" />
        <span>Search</span>
        <kbd>/</kbd>
      </button>
      {isOpen && <Finder scene={scene} />}
    </>
  );
}

function Finder({ scene: { span, step } }: { scene: Scene }) {
  const query = useSearch((state) => state.query);
  const last = useViewer((state) => state.summary.steps);
  const nodes = useMemo(() => inGraphOrder(span.tableAt(step)), [span, step]);
  const searched = useDeferredValue(query);
  const found = useMemo(() => search(nodes, searched), [nodes, searched]);
  const [wanted, setCurrent] = useState(0);
  const current = wanted < found.length ? wanted : 0;
  // A name from a profile belongs to the compiled graph, and one from the model to the first.
  const elsewhere = step < last ? last : 0;
  const choose = (node: Node | undefined) => {
    if (!node) return goToStep(elsewhere);
    closeSearch();
    goToNode(node.name);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter" && query.trim())
      choose((searched === query ? found : search(nodes, query))[current]);
    else if (event.key === "ArrowDown")
      setCurrent(Math.max(0, Math.min(current + 1, found.length - 1)));
    else if (event.key === "Escape") closeSearch();
    else if (event.key === "ArrowUp") setCurrent(Math.max(current - 1, 0));
    else return;
    event.preventDefault();
  };
  return (
    <Dialog label="Find a node" className="finder" onClose={closeSearch}>
      <input
        type="search"
        aria-label="Search nodes"
        placeholder="Name, op, format, dtype or scope"
        spellCheck={false}
        value={query}
        onFocus={({ target }) => target.select()}
        onKeyDown={onKeyDown}
        onChange={({ target }) => {
          openSearch(target.value);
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
              <Clipped text={name} />
              <span className="mono muted">{outputs?.[0] && portText(outputs[0])}</span>
            </button>
          );
        }}
      </VirtualList>
      <p className="hint">
        <span role="status">
          {searched.trim() && counted(found.length, "match", "matches")}
          {searched.trim() && last > 0 && ` at step ${number(step)}. `}
          {searched.trim() && last > 0 && (
            <button type="button" className="link" onClick={() => goToStep(elsewhere)}>
              Search the {elsewhere ? "last" : "first"} step
            </button>
          )}
        </span>
        <span>
          Narrow a word with <code>{SEARCH_FIELDS.map((field) => `${field}:`).join(" ")}</code>
        </span>
      </p>
    </Dialog>
  );
}

export default { bar: "header", order: 10, Content: Search } satisfies Tool;
