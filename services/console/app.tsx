import { Compass, LogOut, Plus } from "lucide-react";
import { type ReactNode, useCallback } from "react";
import { maySomewhere, NOBODY } from "../../schemas/rights.ts";
import { CallerContext, loadCaller, useCaller } from "./api/caller.ts";
import { countOwnQuestions, MAX_COUNTED } from "./api/questions.ts";
import { access, currentToken, signOutForGood } from "./api/sign-in.ts";
import { useResource } from "./api/use-resource.ts";
import logo from "./logo.svg";
import { INBOX_REFRESH_MS, InboxPage } from "./pages/inbox.tsx";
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

const CALLER_REFRESH_MS = 15_000;
const SECTIONS = { runs: "Runs", inbox: "Inbox", playbooks: "Playbooks" } as const;

function pageFor({ path: [section = "runs", id], query }: Route, recount: () => void): ReactNode {
  if (section === "runs") return id === undefined ? <RunsPage query={query} /> : <RunPage run={id} query={query} />;
  if (section === "new") return <NewRunPage />;
  if (section === "inbox") return <InboxPage query={query} onChange={recount} />;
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
  const count = useCallback((signal: AbortSignal) => countOwnQuestions(caller, signal), [caller]);
  const { value: openQuestions = 0, reload: recount } = useResource(count, INBOX_REFRESH_MS);
  const badge = openQuestions > MAX_COUNTED ? `${MAX_COUNTED}+` : openQuestions;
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
              {section === "inbox" && openQuestions > 0 && <span className="count">{badge}</span>}
            </a>
          ))}
        </nav>
        <ThemeSwitch />
        {caller.sub && <span className="muted small clipped wide-only">{caller.name ?? caller.sub}</span>}
        {currentToken() !== undefined && (
          <button type="button" className="button icon" aria-label="Sign out" title="Sign out" onClick={signOutForGood}>
            <LogOut />
          </button>
        )}
        {maySomewhere(caller, "start") && (
          <a className="button primary" href={href(["new"])} aria-label="New run">
            <Plus /> <span className="wide-only">New run</span>
          </a>
        )}
      </header>
      {caller !== NOBODY && <FailedReplies />}
      <main>
        <Problem text={caller.problem} />
        <Boundary key={route.path.join("/")}>{pageFor(route, recount)}</Boundary>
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
