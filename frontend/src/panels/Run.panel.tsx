import { Link } from "../ui/Link";
import { Fields, Section, Some } from "../ui/Section";
import { counted, number } from "../ui/text";
import type { Panel } from "../viewer/parts";
import { useOpened } from "../work/opened";
import { writeShape } from "../work/shapes";
import { Value } from "./Value";

function RunPanel() {
  const { run, graph } = useOpened();
  if (!run) return null;
  const { pipeline, passes, target, precision, shapes } = run.settings;
  const settings = run.kind === "run" && {
    pipeline,
    target,
    precision,
    shapes: Object.keys(shapes).length > 0 && (
      <Value of={Object.entries(shapes).map(([name, shape]) => `${name} = ${writeShape(shape)}`)} />
    ),
    passes: (
      <Some of={passes} first={30}>
        {(spec) => <Value of={spec} />}
      </Some>
    ),
  };
  return (
    <>
      <div className="title">
        <h2>{run.name}</h2>
      </div>
      <Fields
        rows={{
          graph: graph && <Link href={`/graphs/${graph.id}`}>{graph.name}</Link>,
          lineage: run.lineage,
          started: new Date(run.created).toLocaleString(),
          steps: number(run.steps),
          stages: run.kind === "import" && number(run.passes.length),
          ...settings,
        }}
      />
      {run.skipped.length > 0 && (
        <Section title={counted(run.skipped.length, "skipped file")}>
          <Some of={run.skipped}>
            {({ file, reason }) => (
              <div className="entry">
                <p className="value">{file}</p>
                <p className="muted">{reason}</p>
              </div>
            )}
          </Some>
        </Section>
      )}
    </>
  );
}

export default {
  id: "run",
  title: "Run",
  order: 90,
  isOffered: () => useOpened.getState().run !== null,
  Content: RunPanel,
} satisfies Panel;
