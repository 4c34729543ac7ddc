import { useMemo } from "react";
import { goToPlace } from "../state/viewer";
import { Clipped } from "../ui/Clipped";
import { Icon } from "../ui/Icon";
import { VirtualList } from "../ui/VirtualList";
import type { Conversion, Culprit, Explanation } from "./requests";
import { linesOf, type Order } from "./rows";
import { useConversions } from "./state";
import { changeOf, size, time } from "./wording";

const ROW_HEIGHT = 24;
const COLUMNS: Record<Order["by"], string> = { name: "Name", step: "Step", cost: "Cost" };

export function List({ explanation, step }: { explanation: Explanation; step: number }) {
  const { order, isGrouped, chosen } = useConversions();
  const lines = useMemo(
    () => linesOf(explanation, order, isGrouped),
    [explanation, order, isGrouped],
  );
  const isTimed = explanation.cost === "measured";
  const highestCost = weight(
    (isGrouped ? explanation.culprits : explanation.conversions)[0],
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
          if ("culprit" in line) {
            const { culprit, rows } = line;
            const isDynamic = culprit.bytes === 0 && rows.some((row) => row.bytes === null);
            return (
              <button
                type="button"
                className="row culprit"
                title={`${culprit.node} (${culprit.op}) forces the conversions below`}
                onClick={() => choose(rows[0], culprit.node)}
              >
                <Clipped text={culprit.node} />
                <span className="muted clip">{culprit.op}</span>
                <Cost
                  of={isDynamic ? { ...culprit, bytes: null } : culprit}
                  {...{ highestCost, isTimed }}
                />
              </button>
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
              {row.needed && <span className="tag">needed</span>}
              {!row.runtime && <span className="tag">once</span>}
              <Cost of={row} {...{ highestCost, isTimed }} />
            </button>
          );
        }}
      </VirtualList>
    </>
  );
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
        By culprit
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

function weight(item: Costed | Culprit | undefined, isTimed: boolean): number {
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
