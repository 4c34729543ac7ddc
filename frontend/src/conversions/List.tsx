import { type ReactNode, useMemo } from "react";
import { goToPlace } from "../state/viewer";
import { Clipped } from "../ui/Clipped";
import { Icon } from "../ui/Icon";
import { number } from "../ui/text";
import { VirtualList } from "../ui/VirtualList";
import type { Conversion, Explanation } from "./requests";
import { type Head as GroupLine, isRepeated, linesOf, type Order } from "./rows";
import { useConversions } from "./state";
import { changeOf, size, time } from "./wording";

const ROW_HEIGHT = 24;
const COLUMNS: Record<Order["by"], string> = { name: "Name", step: "Step", cost: "Cost" };

export function List({ explanation, step }: { explanation: Explanation; step: number }) {
  const { order, isGrouped, opened, chosen } = useConversions();
  const lines = useMemo(
    () => linesOf(explanation, order, isGrouped, opened),
    [explanation, order, isGrouped, opened],
  );
  const isTimed = explanation.cost === "measured";
  const highestCost = weight(
    (isGrouped ? explanation.groups : explanation.conversions)[0],
    isTimed,
  );
  const choose = (row: Conversion, shown: string) => {
    useConversions.setState({ chosen: row.node });
    goToPlace(step, shown);
  };
  return (
    <>
      <Head order={order} isGrouped={isGrouped} />
      <VirtualList label="Conversions" count={lines.length} rowHeight={ROW_HEIGHT}>
        {(index) => {
          const line = lines[index];
          if ("group" in line) {
            return (
              <GroupRow line={line} onChoose={choose}>
                <Cost
                  of={{ ...line.group, runtime: line.rows[0].runtime }}
                  {...{ highestCost, isTimed }}
                />
              </GroupRow>
            );
          }
          const { row } = line;
          return (
            <button
              type="button"
              className={isGrouped ? "row member" : "row"}
              aria-current={row.node === chosen}
              data-node={row.node}
              title={`${row.node}: ${row.cause}`}
              onClick={() => choose(row, row.node)}
            >
              {order.by === "name" ? (
                <Clipped text={row.node} />
              ) : (
                <span className={`clip ${row.op === "Cast" ? "casts" : "transdata"}`}>
                  {changeOf(row)}
                </span>
              )}
              <span className="muted clip aside">
                {order.by === "step" ? row.step : row.tensor}
              </span>
              <RemedyTag row={row} />
              {!row.runtime && <span className="tag">once</span>}
              <Cost of={row} {...{ highestCost, isTimed }} />
            </button>
          );
        }}
      </VirtualList>
    </>
  );
}

interface GroupProps {
  line: GroupLine;
  onChoose(row: Conversion, shown: string): void;
  children: ReactNode;
}

function GroupRow({ line: { group, rows, isOpen }, onChoose, children }: GroupProps) {
  const { opened, chosen } = useConversions();
  const first = rows.find((row) => row.trial) ?? rows[0];
  const [key] = group.nodes;
  const toggle = () =>
    useConversions.setState({
      opened: isOpen ? opened.filter((each) => each !== key) : [...opened, key],
    });
  return (
    <div className="group-row">
      {isRepeated(group) && (
        <button
          type="button"
          className="repeats"
          aria-expanded={isOpen}
          aria-label={`The ${number(group.count)} conversions of ${group.pattern}`}
          title={`${number(group.count)} conversions at ${number(group.culprits.length)} ops in repeated blocks`}
          onClick={toggle}
        >
          ×{number(group.count)}
        </button>
      )}
      <button
        type="button"
        className="row culprit"
        aria-current={!isOpen && rows.some((row) => row.node === chosen)}
        title={`${group.pattern} (${group.op}): ${first.cause}`}
        onClick={() => onChoose(first, first.culprit)}
      >
        <span className="pattern">
          <bdi>{group.pattern}</bdi>
        </span>
        {!isOpen && <RemedyTag row={first} />}
        {children}
      </button>
    </div>
  );
}

const TAGS = { atc: "flag", fix: "fix" };

function RemedyTag({ row: { needed, means } }: { row: Conversion }) {
  if (needed) return <span className="tag">needed</span>;
  return means && means !== "pretend" && <span className="tag means">{TAGS[means]}</span>;
}

function Head({ order, isGrouped }: { order: Order; isGrouped: boolean }) {
  const sort = (by: Order["by"]) =>
    useConversions.setState({ order: { by, isReversed: by === order.by && !order.isReversed } });
  return (
    <div className="conversions-head">
      <label>
        <input
          type="checkbox"
          checked={isGrouped}
          onChange={() => useConversions.setState({ isGrouped: !isGrouped })}
        />
        By cause
      </label>
      <span className="spacer" />
      {(Object.keys(COLUMNS) as Order["by"][]).map((by) => (
        <button
          key={by}
          type="button"
          className="quiet"
          aria-label={`Sort by ${by}`}
          aria-pressed={by === order.by}
          onClick={() => sort(by)}
        >
          {COLUMNS[by]}
          {by === order.by && <Icon name={order.isReversed === (by === "cost") ? "up" : "down"} />}
        </button>
      ))}
    </div>
  );
}

type Costed = Pick<Conversion, "bytes" | "time_us"> & { runtime?: boolean };

function weight(item: Costed | undefined, isTimed: boolean): number {
  return (isTimed ? item?.time_us : item?.bytes) ?? 0;
}

function Cost({
  of: item,
  highestCost,
  isTimed,
}: {
  of: Costed;
  highestCost: number;
  isTimed: boolean;
}) {
  const counts = highestCost > 0 && (isTimed || item.runtime !== false);
  const share = counts ? Math.min(1, weight(item, isTimed) / highestCost) : 0;
  return (
    <span className={isTimed && item.time_us === null ? "cost faint" : "cost"}>
      <i style={{ width: `${share * 100}%` }} />
      {item.time_us === null ? size(item.bytes) : time(item.time_us)}
    </span>
  );
}
