import { Compass, LogOut, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { maySomewhere, NOBODY } from "../../schemas/rights.ts";
import { CallerContext, loadCaller, useCaller } from "./api/caller.ts";
import { access, currentToken, signOut } from "./api/sign-in.ts";
import { type Resource, useResource } from "./api/use-resource.ts";
import logo from "./logo.svg";
import { type Inbox, InboxPage, loadInbox } from "./pages/inbox.tsx";
import { NewRunPage } from "./pages/new-run.tsx";
import { PlaybooksPage } from "./pages/playbooks.tsx";
import { RunsPage } from "./pages/runs.tsx";
import { SignIn } from "./pages/sign-in.tsx";
import { href, type Route, useRoute } from "./route.ts";
import { RunPage } from "./run/run-page.tsx";
import { useStore } from "./store.ts";
import { FailedReplies } from "./ui/failed-replies.tsx";
import { Boundary, Empty, Problem } from "./ui/states.tsx";
import { ThemeSwitch } from "./ui/theme-switch.tsx";

const INBOX_REFRESH_MS = 4000;
const CALLER_REFRESH_MS = 15_000;
const SECTIONS = { runs: "Runs", inbox: "Inbox", playbooks: "Playbooks" } as const;

function pageFor({ path: [section = "runs", id], query }: Route, inbox: Resource<Inbox>): ReactNode {
  if (section === "runs") return id === undefined ? <RunsPage query={query} /> : <RunPage run={id} query={query} />;
  if (section === "new") return <NewRunPage />;
  if (section === "inbox") return <InboxPage inbox={inbox} />;
  if (section === "playbooks") return <PlaybooksPage name={id} query={query} />;
  return (
    <Empty icon={Compass} title="There is no such page">
      <a href={href(["runs"])}>Go to the runs</a>
    </Empty>
  );
}

function Console(): ReactNode {
  const route = useRoute();
  const caller = useCaller();
  const sections = Object.entries(SECTIONS).filter(([section]) => section === "runs" || maySomewhere(caller, "read"));
  const inbox = useResource(loadInbox, INBOX_REFRESH_MS);
  const openQuestions = inbox.value?.runs.reduce((sum, run) => sum + run.openQuestions, 0) ?? 0;
  return (
    <>
      <header className="top-bar">
        <a className="brand" href={href(["runs"])} aria-label="Artel">
          <img src={logo} alt="" width={24} height={24} />
          <span>Artel</span>
        </a>
        <nav aria-label="Sections">
          {sections.map(([section, name]) => (
            <a key={section} href={href([section])} aria-current={(route.path[0] ?? "runs") === section && "page"}>
              {name}
              {section === "inbox" && openQuestions > 0 && <span className="count">{openQuestions}</span>}
            </a>
          ))}
        </nav>
        <ThemeSwitch />
        {caller.sub && <span className="muted small clipped wide-only">{caller.name ?? caller.sub}</span>}
        {currentToken() !== null && (
          <button
            type="button"
            className="button icon"
            aria-label="Sign out"
            title="Sign out"
            onClick={() => signOut("wanted")}
          >
            <LogOut />
          </button>
        )}
        {maySomewhere(caller, "start") && (
          <a className="button primary" href={href(["new"])} aria-label="New run">
            <Plus /> <span className="wide-only">New run</span>
          </a>
        )}
      </header>
      <FailedReplies />
      <main>
        <Problem text={caller.problem} />
        <Boundary key={route.path.join("/")}>{pageFor(route, inbox)}</Boundary>
      </main>
    </>
  );
}

function SignedIn(): ReactNode {
  const { value, error } = useResource(loadCaller, CALLER_REFRESH_MS);
  if (!value && !error) return null;
  return (
    <CallerContext value={value ?? NOBODY}>
      <Console />
    </CallerContext>
  );
}

export function App(): ReactNode {
  const state = useStore(access);
  return state === "open" ? <SignedIn /> : <SignIn wasRefused={state === "refused"} />;
}
