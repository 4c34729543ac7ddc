import { Section } from "../ui/Section";

export interface Candidate {
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  readonly evidence: "declared" | "observed" | "assumed";
  readonly scores: readonly number[];
  readonly chosen: boolean;
}

/** One filter of the op judge. A removed row is named by its dtypes or by its formats. */
interface RowFilter {
  readonly port: string | null;
  readonly keeps: string;
  readonly removed: readonly string[];
}

export interface KernelChoice {
  readonly candidates: readonly Candidate[];
  readonly counters: readonly string[];
  readonly decided_by: string | null;
  readonly filters?: readonly RowFilter[];
}

export function isKernelChoice(facts: object): facts is KernelChoice {
  const { candidates, counters } = facts as Partial<KernelChoice>;
  return Array.isArray(candidates) && Array.isArray(counters);
}

/** `a, a, a, b` as `3× a, b`. */
function grouped(ports: readonly string[]): string {
  const runs: [string, number][] = [];
  for (const port of ports) {
    const last = runs.at(-1);
    if (last?.[0] === port) last[1]++;
    else runs.push([port, 1]);
  }
  return runs
    .map(([port, count]) => (count > 1 ? `${count}× ${port}` : port).replaceAll(" ", "\u00a0"))
    .join(", ");
}

/** How an op got its kernel: by the op judge's filters, or by MindSpore's counters. */
export function Candidates(choice: KernelChoice) {
  const { candidates, filters } = choice;
  return filters ? <JudgedRows rows={candidates} filters={filters} /> : <ScoredRows {...choice} />;
}

function Row({ row }: { row: Candidate }) {
  return (
    <>
      <div className="mono">
        {grouped(row.inputs)} →&nbsp;{grouped(row.outputs)}
      </div>
      {row.chosen && <span className="tag good">chosen</span>}
      <span className={row.evidence === "assumed" ? "tag warn" : "tag"}>{row.evidence}</span>
    </>
  );
}

/** Which filter removed which rows, in the order of filtering, then the rows that were left. */
function JudgedRows(props: { rows: readonly Candidate[]; filters: readonly RowFilter[] }) {
  const { rows, filters } = props;
  return (
    <Section title="Op judge">
      <table className="candidates judged" aria-label="Kernel candidates">
        <thead>
          <tr>
            <th>Filter</th>
            <th>Rows that it removed</th>
          </tr>
        </thead>
        <tbody>
          {filters.map(({ port, keeps, removed }) => (
            <tr key={`${port} ${keeps}`}>
              <td>
                {port ?? "all ports"}: <b>{keeps}</b>
              </td>
              <td className="mono">
                {removed.map((name) => (
                  <s key={name}>{name.replace("->", "→").replaceAll("*", "× ")}</s>
                ))}
              </td>
            </tr>
          ))}
          {rows.map((row, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: two rows may read alike
            <tr key={index} aria-current={row.chosen}>
              <td>{row.chosen ? "First row left" : "Also left"}</td>
              <td>
                <Row row={row} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}

/** The kernels that an op could have had, and how each scored. Counters are compared in order. */
function ScoredRows({ candidates, counters, decided_by }: KernelChoice) {
  const emphasis = (index: number) => (counters[index] === decided_by ? "decisive" : undefined);
  return (
    <Section title="Kernel candidates">
      <table className="candidates" aria-label="Kernel candidates">
        <thead>
          <tr>
            <th>Inputs → outputs</th>
            {counters.map((name, index) => (
              <th key={name} title={name} className={emphasis(index)}>
                {index + 1}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {candidates.map((row, place) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: two rows may read alike
            <tr key={place} aria-current={row.chosen}>
              <td>
                <Row row={row} />
              </td>
              {counters.map((name, index) => (
                <td key={name} className={emphasis(index)}>
                  {row.scores[index]}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <ol className="counters">
        {counters.map((name, index) => (
          <li key={name} className={emphasis(index)}>
            {name}
            {name === decided_by && " (decided)"}
          </li>
        ))}
      </ol>
    </Section>
  );
}
