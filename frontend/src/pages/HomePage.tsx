import { Examples } from "../home/Examples";
import { Recent } from "../home/Recent";
import { Welcome } from "../home/Welcome";
import { Header } from "../ui/Header";
import { Link } from "../ui/Link";
import { Brand } from "./Brand";
import { SignOut } from "./SignOut";

export function HomePage() {
  return (
    <div className="page">
      <Header>
        <Brand />
        <span className="spacer" />
        <Link className="button quiet" href="/editor">
          Editor
        </Link>
        <a className="button quiet" href="/docs">
          API
        </a>
        <SignOut />
      </Header>
      <main className="home">
        <div>
          <Welcome />
          <Examples />
          <Recent />
        </div>
      </main>
    </div>
  );
}
