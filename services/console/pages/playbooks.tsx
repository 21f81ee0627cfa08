import { BookOpen, ScrollText } from "lucide-react";
import { type ReactNode, useCallback } from "react";
import { mayEverywhere } from "../../../schemas/rights.ts";
import { scopeText } from "../../../schemas/scope-text.ts";
import type { Playbook, PlaybookStep, SavedScript } from "../../../schemas/types.ts";
import { useCaller } from "../api/caller.ts";
import { gateway, loadTeams } from "../api/gateway.ts";
import { useResource } from "../api/use-resource.ts";
import { formatAgo } from "../format.ts";
import { href, type Route } from "../route.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Badge } from "../ui/status.tsx";
import { Verbatim } from "../ui/text.tsx";
import { Memories } from "./memories.tsx";

/** An agent gets these word for word, so they are not read as Markdown. */
function Lines({ text }: { readonly text: PlaybookStep["actions"] }): ReactNode {
  if (typeof text === "string") return <Verbatim text={text} isCode={false} />;
  return (
    <div className="prose">
      <ul>
        {[...text.entries()].map(([place, line]) => (
          <li key={place} className="plain-text">
            {line}
          </li>
        ))}
      </ul>
    </div>
  );
}

function Step({ step, number }: { readonly step: PlaybookStep; readonly number: number }): ReactNode {
  const { id, goal, actions, success, tools, check } = step;
  return (
    <li>
      <span className="muted figures">{number}</span>
      <div className="fill stack tight">
        <h3 className="plain-text">{goal}</h3>
        {actions.length > 0 && <Lines text={actions} />}
        {success.length > 0 && (
          <div>
            <p className="label">Done when</p>
            <Lines text={success} />
          </div>
        )}
        {(tools.length > 0 || check !== undefined) && (
          <p className="row wrap">
            {[...new Set(tools)].map((tool) => (
              <Badge key={tool}>{tool}</Badge>
            ))}
            {check !== undefined && <Badge tone="good">check: {check}</Badge>}
          </p>
        )}
      </div>
      <code className="muted">{id}</code>
    </li>
  );
}

/** A playbook in the list. One that a team names as a file comes with that team. */
interface Shelved {
  readonly name: string;
  readonly team?: string;
  readonly file?: Playbook;
}

async function loadShelf(signal: AbortSignal): Promise<Shelved[]> {
  const [playbooks, { teams }] = await Promise.all([gateway(signal).knowledge.listPlaybooks(), loadTeams(signal)]);
  const files = teams.flatMap(({ name: team, playbooks = [] }) =>
    playbooks.map((file) => ({ name: file.name, team, file })),
  );
  return [...playbooks, ...files];
}

function PlaybookView({ name, team, file }: Shelved): ReactNode {
  const load = useCallback(
    async (signal: AbortSignal) => file ?? gateway(signal).knowledge.playbook(name),
    [name, file],
  );
  const readsAll = mayEverywhere(useCaller(), "read");
  return (
    <Loaded resource={useResource(load)} what="the playbook">
      {(playbook) => (
        <>
          <section className="stack tight">
            <h2>Steps of {name}</h2>
            {file && <p className="muted small plain-text">From a file of the team {team}.</p>}
            <ol className="card flush list steps">
              {playbook.steps.map((step, index) => (
                <Step key={step.id} step={step} number={index + 1} />
              ))}
            </ol>
          </section>
          {readsAll && <Memories playbook={playbook} />}
        </>
      )}
    </Loaded>
  );
}

const loadScripts = (signal: AbortSignal): Promise<SavedScript[]> => gateway(signal).knowledge.listScripts();

function Scripts(): ReactNode {
  return (
    <Loaded resource={useResource(loadScripts)} what="the scripts">
      {(scripts) =>
        scripts.length === 0 ? (
          <Empty icon={ScrollText} title="No saved scripts">
            <p>An agent keeps a fix that it needs often with the save_script tool.</p>
          </Empty>
        ) : (
          scripts.map(({ team, role, name, description, script, run, scope, at }) => (
            <section key={`${team} ${role} ${name} ${run} ${at}`} className="card stack tight">
              <h2 className="mono">{name}</h2>
              <p className="plain-text">{description}</p>
              <Verbatim text={script} />
              <ul className="facts">
                <li>
                  {team} / {role}
                </li>
                <li>
                  <a href={href(["runs", run])}>from run {run}</a>
                </li>
                <li className="plain-text">for {scopeText({ run, scope })}</li>
                <li>{formatAgo(at)}</li>
              </ul>
            </section>
          ))
        )
      }
    </Loaded>
  );
}

const keyOf = ({ name, team = "" }: Shelved): string => `${name} ${team}`;

function choose(shelf: readonly Shelved[], name: string | undefined, team: string | undefined): Shelved | undefined {
  if (name === undefined) return shelf[0];
  const named = shelf.filter((each) => each.name === name);
  return named.find((each) => each.team === team) ?? named[0] ?? { name };
}

function contentOf(chosen: Shelved | undefined, show: string | undefined): ReactNode {
  if (show === "memories") return <Memories />;
  if (show === "scripts") return <Scripts />;
  if (chosen) return <PlaybookView key={keyOf(chosen)} {...chosen} />;
  return (
    <Empty icon={BookOpen} title="No playbooks yet">
      <p>A playbook appears here once a role of a team names its file, or it is stored on the server.</p>
    </Empty>
  );
}

export function PlaybooksPage({
  name,
  query: { show, team },
}: {
  name: string | undefined;
  query: Route["query"];
}): ReactNode {
  const readsAll = mayEverywhere(useCaller(), "read");
  return (
    <Page title="Playbooks" about="The steps that agents follow, and what earlier runs have learnt about them.">
      <Loaded resource={useResource(loadShelf)} what="the playbooks">
        {(playbooks) => {
          const chosen = show === undefined ? choose(playbooks, name, team) : undefined;
          return (
            <div className="library">
              <nav className="library-names" aria-label="Playbooks">
                {playbooks.map((each) => (
                  <a
                    key={keyOf(each)}
                    className="clipped"
                    href={href(["playbooks", each.name], { team: each.team })}
                    aria-current={each === chosen && "page"}
                  >
                    {each.name} {each.team && <small>· {each.team}</small>}
                  </a>
                ))}
                {readsAll && (
                  <>
                    {playbooks.length > 0 && <hr />}
                    <a href={href(["playbooks"], { show: "memories" })} aria-current={show === "memories" && "page"}>
                      All memories
                    </a>
                    <a href={href(["playbooks"], { show: "scripts" })} aria-current={show === "scripts" && "page"}>
                      Saved scripts
                    </a>
                  </>
                )}
              </nav>
              <div className="stack">{contentOf(chosen, show)}</div>
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}
