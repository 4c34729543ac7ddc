import { type ReactNode, useState } from "react";
import { number } from "./text";

export function Section({ title, children }: { title: ReactNode; children: ReactNode }) {
  return (
    <section className="section">
      <h3>{title}</h3>
      {children}
    </section>
  );
}

/** A longer name has a row of its own, so that it does not squeeze all the other values. */
const LONGEST_NAME = 14;

/** Names and values in two columns. Rows without a value are left out. */
export function Fields({ rows }: { rows: Record<string, ReactNode> }) {
  const filled = Object.entries(rows).filter(([, value]) => value || value === 0);
  return (
    <dl className="fields">
      {filled.map(([name, value]) => (
        <div key={name} className={name.length > LONGEST_NAME ? "long" : undefined}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

interface SomeProps<T> {
  of: readonly T[];
  first?: number;
  children(item: T, index: number): ReactNode;
}

/** The first few of a list that may hold thousands, and a button for more. */
export function Some<T>({ of: items, first = 12, children }: SomeProps<T>) {
  const [shown, setShown] = useState(first);
  return (
    <>
      {items.slice(0, shown).map((item, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the position is the identity
        <div key={index}>{children(item, index)}</div>
      ))}
      {items.length > shown && (
        <button type="button" className="link more" onClick={() => setShown(shown * 5)}>
          {number(items.length - shown)} more…
        </button>
      )}
    </>
  );
}
