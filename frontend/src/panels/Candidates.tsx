import { Section } from "../ui/Section";

export interface Candidate {
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  readonly evidence: "declared" | "assumed";
  readonly scores: readonly number[];
  readonly chosen: boolean;
}

export interface KernelChoice {
  readonly candidates: readonly Candidate[];
  readonly counters: readonly string[];
  readonly decided_by: string | null;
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

/** The kernels that an op could have had, and how each scored. Counters are compared in order. */
export function Candidates({ candidates, counters, decided_by }: KernelChoice) {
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
          {candidates.map(({ inputs, outputs, evidence, scores, chosen }, row) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: two rows may read alike
            <tr key={row} aria-current={chosen}>
              <td>
                <div className="mono">
                  {grouped(inputs)} →&nbsp;{grouped(outputs)}
                </div>
                {chosen && <span className="tag good">chosen</span>}
                <span className={evidence === "assumed" ? "tag warn" : "tag"}>{evidence}</span>
              </td>
              {counters.map((name, index) => (
                <td key={name} className={emphasis(index)}>
                  {scores[index]}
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
