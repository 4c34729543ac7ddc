/** The viewer in a file of its own, with the trace inside it. */

import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import "../styles/index.css";
import { keepPlaceInAddress } from "../state/permalink";
import { parsePlace } from "../state/place";
import { openTrace } from "../state/viewer";
import { ErrorNote, LastFailure } from "../ui/Alerts";
import { ErrorBoundary } from "../ui/ErrorBoundary";
import logo from "../ui/logo.svg";
import { Viewer } from "../viewer/Viewer";
import { queryClient } from "../wire/queries";
import { readPart } from "./parts";
import { type About, fileSource } from "./source";

function OfflinePage({ name, lineage, summary }: About) {
  const { pipeline, target, precision } = summary.settings;
  const facts = [...(lineage ? [lineage] : [pipeline, target, precision]), summary.status];
  return (
    <ErrorBoundary>
      <title>{`${name} · PassLens`}</title>
      <Viewer>
        <img src={logo} alt="PassLens" width={22} height={22} />
        <div className="heading">
          <h1 className="clip" title={name}>
            {name}
          </h1>
        </div>
        <span className="muted clip">{facts.filter(Boolean).join(" · ")}</span>
        <span className="tag" title="This file needs no server, and holds no weights.">
          offline
        </span>
      </Viewer>
      <div className="toasts">
        <LastFailure />
      </div>
    </ErrorBoundary>
  );
}

const root = createRoot(document.getElementById("root") as HTMLElement);
readPart<About>("about").then(
  (about) => {
    openTrace(fileSource(about), about.summary, parsePlace(location.search));
    // In a notebook's frame there is no address.
    if (location.protocol !== "about:") keepPlaceInAddress();
    root.render(
      <QueryClientProvider client={queryClient}>
        <OfflinePage {...about} />
      </QueryClientProvider>,
    );
  },
  (error) => root.render(<ErrorNote error={error} />),
);
