import { ErrorNote } from "../ui/Alerts";
import { Header } from "../ui/Header";
import { Link } from "../ui/Link";
import logo from "../ui/logo.svg";

export function Brand({ compact = false }: { compact?: boolean }) {
  return (
    <Link href="/" className="brand" title="Home">
      <img src={logo} alt={compact ? "PassLens home" : ""} width={22} height={22} />
      {!compact && "PassLens"}
    </Link>
  );
}

/** In place of a page that does not exist or cannot be opened. */
export function DeadEnd({ error }: { error: unknown }) {
  return (
    <div className="page">
      <Header>
        <Brand />
        <span className="spacer" />
      </Header>
      <main className="dead-end">
        <ErrorNote error={error} />
        <Link href="/">Back to the home page</Link>
      </main>
    </div>
  );
}
