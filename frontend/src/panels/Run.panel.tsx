import type { RunInfo } from "../api/client";
import { ErrorNote } from "../ui/Alerts";
import { groupBy } from "../ui/groupBy";
import { Link } from "../ui/Link";
import { Fields, Section, Some } from "../ui/Section";
import { counted, number } from "../ui/text";
import type { Panel } from "../viewer/parts";
import { useOpened } from "../work/opened";
import { GraphRuns } from "../work/RunRows";
import { entriesOf, type OptionInfo, useDeclared, useRunOptions } from "../work/runOptions";
import { Value } from "./Value";

function RunPanel() {
  const { run, graph } = useOpened();
  if (!run) return null;
  const isDump = run.settings.passes.length === 0;
  const fusions = run.results.fusions ?? [];
  return (
    <>
      <div className="title">
        <h2>{run.name}</h2>
      </div>
      <Fields
        rows={{
          graph: graph && <Link href={`/graphs/${graph.id}`}>{graph.name}</Link>,
          "what-if of": run.parent && <Link href={`/runs/${run.parent}`}>the run before</Link>,
          lineage: run.lineage,
          started: new Date(run.created).toLocaleString(),
          steps: number(run.steps),
          stages: isDump && number(run.passes.length),
        }}
      />
      {graph && <GraphRuns graph={graph} except={run.id} />}
      {!isDump && <Settings run={run} />}
      {fusions.length > 0 && <Fusions counts={fusions} />}
      {run.skipped.length > 0 && <Skipped files={run.skipped} />}
    </>
  );
}

function lines(texts: readonly string[]) {
  return (
    texts.length > 0 && (
      <Some of={texts} first={30}>
        {(text) => <Value of={text} />}
      </Some>
    )
  );
}

function shown({ control }: OptionInfo, value: unknown) {
  if (control === "table") return lines(entriesOf(value).map((entry) => entry.join(" = ")));
  return control === "switch" ? Boolean(value) && "on" : String(value ?? "");
}

function Settings({ run }: { run: RunInfo }) {
  const { passes, fork } = run.settings;
  const { data: values, error } = useRunOptions(run);
  const rows = useDeclared()
    .filter(({ name }) => name !== "passes")
    .map((option) => [option.label.toLowerCase(), shown(option, values?.[option.name])]);
  return (
    <>
      <Section title="Settings">
        {error && <ErrorNote error={error} />}
        <Fields
          rows={{ ...Object.fromEntries(rows), "forked at": fork && `step ${number(fork.step)}` }}
        />
      </Section>
      <Section title="Passes">{lines(passes)}</Section>
    </>
  );
}

/** From the compile's fusion_result.json. */
function Fusions({ counts }: { counts: NonNullable<RunInfo["results"]["fusions"]> }) {
  const applied = counts.filter((each) => each.applied).toSorted((a, b) => b.applied - a.applied);
  return (
    <Section title={`${counted(applied.length, "fusion")} took effect`}>
      {lines(
        applied.map(
          (each) => `${each.name}: ${each.applied} of ${counted(each.matched, "match", "matches")}`,
        ),
      )}
    </Section>
  );
}

function Skipped({ files }: { files: RunInfo["skipped"] }) {
  return (
    <Section title={counted(files.length, "skipped file")}>
      <Some of={[...groupBy(files, ({ reason }) => reason)]}>
        {([reason, alike]) => (
          <div className="entry">
            <Some of={alike} first={6}>
              {({ file }) => <p className="value">{file}</p>}
            </Some>
            <p className="muted">{reason}</p>
          </div>
        )}
      </Some>
    </Section>
  );
}

export default {
  id: "run",
  title: "Run",
  order: 90,
  isOffered: () => useOpened.getState().run !== null,
  Content: RunPanel,
} satisfies Panel;
