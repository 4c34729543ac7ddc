import { useQuery } from "@tanstack/react-query";
import { getRun } from "../api/work";
import { BeforeAndAfter } from "../ui/BeforeAndAfter";
import { Section } from "../ui/Section";
import { useOpened } from "../work/opened";
import { outputText, worstOutputFirst } from "./outputs";
import type { NumericReport } from "./report";

const MOST_OUTPUTS = 6;

/** In a what-if, such as "Keep this node in fp32": each output's error without it, and with it. */
export function AgainstParent({ report }: { report: NumericReport }) {
  const parentId = useOpened().run?.parent;
  return parentId ? <Errors report={report} parentId={parentId} /> : null;
}

function Errors({ report, parentId }: { report: NumericReport; parentId: string }) {
  const parent = useQuery({ queryKey: ["parent", parentId], queryFn: () => getRun(parentId) });
  const earlier = parent.data?.results.numerics?.outputs ?? [];
  const outputs = new Map(report.outputs.map((output) => [output.name, output]));
  const rows = [...earlier].sort(worstOutputFirst).flatMap((before) => {
    const after = outputs.get(before.name);
    return after ? [[before.name, outputText(before), outputText(after)] as const] : [];
  });
  if (rows.length === 0) return null;
  return (
    <Section title="Error without and with this what-if">
      <BeforeAndAfter label="The effect of the what-if" rows={rows.slice(0, MOST_OUTPUTS)} />
    </Section>
  );
}
