import { useMemo } from "react";
import { heats } from "../state/overlays";
import type { Scene } from "../state/scene";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/Icon";
import type { Tool } from "../viewer/parts";
import { Outcome } from "./Outcome";
import { useConversions, useExplanation } from "./state";
import { WhatIfForm } from "./WhatIfForm";
import { time } from "./wording";
import "./conversions.css";

function MeasuredHeat({ nodes }: Pick<Scene, "nodes">) {
  const times = useExplanation().data?.explanation.profile?.times;
  const heat = useMemo(() => {
    const timed = times ? nodes.filter(({ name }) => Object.hasOwn(times, name)) : [];
    const values = new Map(timed.map(({ id, name }) => [id, times?.[name] ?? 0]));
    return values.size > 0 ? { title: "Measured time", values, format: time } : null;
  }, [times, nodes]);
  heats.useShown(heat);
  return null;
}

/** What outlives the Conversions tab: a profile's heat, and the what-if dialog. */
function ConversionsTool({ scene }: { scene: Scene }) {
  const { profile, dialog } = useConversions();
  const close = () => useConversions.setState({ dialog: null });
  const showForm = (node: string | null) => useConversions.setState({ dialog: { node } });
  return (
    <>
      {profile && <MeasuredHeat nodes={scene.nodes} />}
      {dialog && (
        <Dialog label="What if" className={"runId" in dialog ? "wide" : ""} onClose={close}>
          <h2>
            What if <IconButton icon="close" label="Close" onClick={close} />
          </h2>
          {"runId" in dialog && <Outcome key={dialog.runId} {...dialog} />}
          {"node" in dialog && (
            <>
              {"runId" in dialog && (
                <div className="actions">
                  <button type="button" onClick={() => showForm(dialog.node)}>
                    Back to the form
                  </button>
                </div>
              )}
              {/* It stays mounted, so that it keeps its entries. */}
              <div hidden={"runId" in dialog}>
                <WhatIfForm scene={scene} node={dialog.node ?? ""} />
              </div>
            </>
          )}
        </Dialog>
      )}
    </>
  );
}

export default { bar: "stage", order: 90, Content: ConversionsTool } satisfies Tool;
