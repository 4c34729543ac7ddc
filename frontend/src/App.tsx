import { lazy, Suspense } from "react";
import { useIsConnectionLost } from "./api/connection";
import { DeadEnd } from "./pages/Brand";
import { HomePage } from "./pages/HomePage";
import { TracePage } from "./pages/TracePage";
import { useAddress } from "./state/address";
import { LastFailure } from "./ui/Alerts";
import { ErrorBoundary } from "./ui/ErrorBoundary";
import { ProfileDialog } from "./verify/ProfileDialog";
import { Transfers } from "./work/Transfer";
import { DropTarget } from "./work/Uploads";

// CodeMirror is as large as all the rest.
const EditorPage = lazy(() => import("./pages/EditorPage"));

function Page({ path }: { path: string }) {
  const [, kind, id, ...rest] = path.replace(/\/$/, "").split("/");
  if (!kind) return <HomePage />;
  if (kind === "editor") return <EditorPage />;
  if ((kind === "graphs" || kind === "runs") && id && rest.length === 0)
    return <TracePage kind={kind} id={id} />;
  return <DeadEnd error={`There is no page at ${path}.`} />;
}

export function App() {
  const { path, visit } = useAddress();
  const isLost = useIsConnectionLost();
  return (
    <>
      <ErrorBoundary key={visit}>
        <Suspense>
          <Page path={path} />
        </Suspense>
      </ErrorBoundary>
      <div className="toasts">
        {isLost && (
          <p role="alert" className="notice">
            The server is not answering. The page will carry on as soon as it is back.
          </p>
        )}
        <Transfers />
        <LastFailure />
      </div>
      <ProfileDialog />
      <DropTarget />
    </>
  );
}
