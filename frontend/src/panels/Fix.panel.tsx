import { goToStep } from "../state/viewer";
import type { Panel } from "../viewer/parts";
import { FixResult } from "../work/FixResult";
import { useOpened } from "../work/opened";

function FixPanel() {
  const run = useOpened((opened) => opened.run);
  return run && <FixResult run={run} onStep={goToStep} />;
}

export default {
  id: "fix",
  title: "Fix",
  order: 25,
  isOffered: () => useOpened.getState().run?.results.fix !== undefined,
  Content: FixPanel,
} satisfies Panel;
