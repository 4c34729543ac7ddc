import { useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, useDeferredValue, useEffect, useMemo, useState } from "react";
import { portText } from "../graph/ports";
import type { Scene } from "../state/scene";
import { closeSearch, openSearch, useSearch } from "../state/search";
import { useShortcut } from "../state/shortcuts";
import { goToNode, useViewer } from "../state/viewer";
import { SEARCH_FIELDS, search, tensorsOf } from "../trace/search";
import { ErrorNote } from "../ui/Alerts";
import { Clipped } from "../ui/Clipped";
import { sharedWords } from "../ui/clipping";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { counted, number } from "../ui/text";
import { VirtualList } from "../ui/VirtualList";
import type { Tool } from "../viewer/parts";
import {
  type Match,
  matchesElsewhere,
  otherStepsQuery,
  STEPS_SEARCHED,
  tensorsQuery,
} from "./searching";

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
  const trace = useViewer((state) => state.trace);
  // A run may go on meanwhile, and each new step would start the search again.
  const [summary] = useState(useViewer.getState().summary);
  const nodes = useMemo(() => span.nodesAt(step), [span, step]);
  const searched = useDeferredValue(query).trim();
  const [reach, setReach] = useState(STEPS_SEARCHED);
  const [wantsAll, setWantsAll] = useState(false);
  const [wanted, setCurrent] = useState(0);
  const tensors = useQuery(tensorsQuery(trace));
  const here = useMemo(
    (): Match[] => search(nodes, searched, tensors.data).map((node) => ({ node })),
    [nodes, searched, tensors.data],
  );
  const isWide =
    Boolean(searched) && summary.steps > 0 && !span.isExcerpt && (wantsAll || here.length === 0);
  const others = useQuery({ ...otherStepsQuery(trace, summary, reach), enabled: isWide });
  const found = useMemo(
    () =>
      isWide && others.data
        ? [...here, ...matchesElsewhere(others.data, here, searched, tensors.data)]
        : here,
    [isWide, others.data, here, searched, tensors.data],
  );
  const shared = useMemo(() => sharedWords(found.map(({ node }) => node.name)), [found]);
  const current = wanted < found.length ? wanted : 0;
  const isSearching =
    span.isExcerpt ||
    searched !== query.trim() ||
    (found.length === 0 && (tensors.isLoading || others.isLoading));
  const [isEntered, setEntered] = useState(false);
  useEffect(() => {
    if (!isEntered || isSearching) return;
    setEntered(false);
    if (found[current]) choose(found[current]);
  }, [isEntered, isSearching, found, current]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter") setEntered(true);
    else if (event.key === "ArrowDown")
      setCurrent(Math.max(0, Math.min(current + 1, found.length - 1)));
    else if (event.key === "Escape") closeSearch();
    else if (event.key === "ArrowUp") setCurrent(Math.max(current - 1, 0));
    else return;
    event.preventDefault();
  };
  const verdict = () => {
    const matches = counted(here.length, "match", "matches");
    if (isSearching || others.isLoading) return "Searching…";
    if (summary.steps === 0) return here.length > 0 ? matches : "No node matches.";
    if (!isWide || !others.data) return `${matches} at step ${number(step)}. `;
    const isCut = reach < summary.steps;
    if (found.length === 0 && !isCut) return "No node matches, at any step.";
    const where = isCut ? `in the first ${number(reach)} steps or the last` : "at other steps";
    return `${matches} at step ${number(step)}, and ${number(found.length - here.length)} ${where}. `;
  };
  const error = tensors.error ?? others.error;
  return (
    <Dialog label="Find a node" className="finder" onClose={closeSearch}>
      <input
        type="search"
        aria-label="Search nodes"
        placeholder="Name, op, tensor, format, dtype or scope"
        spellCheck={false}
        value={query}
        onFocus={({ target }) => target.select()}
        onKeyDown={onKeyDown}
        onChange={({ target }) => {
          openSearch(target.value);
          setCurrent(0);
          setEntered(false);
        }}
      />
      <VirtualList label="Matches" count={found.length} rowHeight={26} current={current}>
        {(index) => {
          const { node, step } = found[index];
          const isSought = (name: string) =>
            name !== node.name && searched.toLowerCase().endsWith(name.toLowerCase());
          const tensor = tensorsOf(node, tensors.data).find(isSought);
          return (
            <button
              type="button"
              className="row"
              aria-current={index === current}
              onClick={() => choose(found[index])}
            >
              <strong className="clip">{node.op}</strong>
              <Clipped text={node.name} shared={shared} />
              {tensor && <span className="muted clip">gives {tensor}</span>}
              {step !== undefined && <span className="tag">step {number(step)}</span>}
              <span className="mono muted">{node.outputs?.[0] && portText(node.outputs[0])}</span>
            </button>
          );
        }}
      </VirtualList>
      {error && <ErrorNote error={error} />}
      <p className="hint">
        <span role="status">
          {searched && verdict()}
          {searched && summary.steps > 0 && (!isWide || reach < summary.steps) && (
            <button
              type="button"
              className="link"
              onClick={() => (isWide ? setReach(Infinity) : setWantsAll(true))}
            >
              Search {isWide ? "all" : "the other"} steps
            </button>
          )}
        </span>
        <code title='A field narrows a word, and quotes ask for a whole value: op:"Conv"'>
          {SEARCH_FIELDS.map((field) => `${field}:`).join(" ")}
        </code>
      </p>
    </Dialog>
  );
}

function choose({ node, step }: Match): void {
  closeSearch();
  goToNode(node.name, step);
}

export default { bar: "header", order: 10, Content: Search } satisfies Tool;
