import { BookOpen, ScrollText } from "lucide-react";
import { type ReactNode, useCallback } from "react";
import { mayEverywhere } from "../../../schemas/rights.ts";
import type { PlaybookStep } from "../../../schemas/types.ts";
import { useCaller } from "../api/caller.ts";
import { loadPlaybook, loadPlaybooks, loadScripts } from "../api/knowledge.ts";
import { useResource } from "../api/use-resource.ts";
import { formatAgo } from "../format.ts";
import { href, type Route } from "../route.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Badge } from "../ui/status.tsx";
import { Prose, Verbatim } from "../ui/text.tsx";
import { Memories } from "./memories.tsx";

const asMarkdown = (text: PlaybookStep["actions"]): string =>
  typeof text === "string" ? text : text.map((item) => `- ${item}`).join("\n");

function Step({ step, number }: { readonly step: PlaybookStep; readonly number: number }): ReactNode {
  const { id, goal, actions, success, tools, check } = step;
  return (
    <li>
      <span className="muted figures">{number}</span>
      <div className="fill stack tight">
        <h3 className="plain-text">{goal}</h3>
        {actions.length > 0 && <Prose text={asMarkdown(actions)} />}
        {success.length > 0 && (
          <div>
            <p className="label">Done when</p>
            <Prose text={asMarkdown(success)} />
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

function PlaybookView({ name }: { readonly name: string }): ReactNode {
  const readsAll = mayEverywhere(useCaller(), "read");
  const load = useCallback((signal: AbortSignal) => loadPlaybook(name, signal), [name]);
  return (
    <Loaded resource={useResource(load)} what="the playbook">
      {(playbook) => (
        <>
          <section className="stack tight">
            <h2>Steps of {name}</h2>
            <ol className="card flush list">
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

function Scripts(): ReactNode {
  return (
    <Loaded resource={useResource(loadScripts)} what="the scripts">
      {({ scripts }) =>
        scripts.length === 0 ? (
          <Empty icon={ScrollText} title="No saved scripts">
            <p>An agent keeps a fix that it needs often with the save_script tool.</p>
          </Empty>
        ) : (
          scripts.map(({ team, role, name, description, script, run, at }) => (
            <section key={`${team} ${role} ${name}`} className="card stack tight">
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
                <li>{formatAgo(at)}</li>
              </ul>
            </section>
          ))
        )
      }
    </Loaded>
  );
}

function contentOf(name: string | undefined, show: string | undefined): ReactNode {
  if (show === "memories") return <Memories />;
  if (show === "scripts") return <Scripts />;
  if (name !== undefined) return <PlaybookView key={name} name={name} />;
  return (
    <Empty icon={BookOpen} title="No playbooks yet">
      <p>
        Add one with <code>artel playbook import FILE</code>.
      </p>
    </Empty>
  );
}

export function PlaybooksPage({
  name,
  query: { show },
}: {
  name: string | undefined;
  query: Route["query"];
}): ReactNode {
  const readsAll = mayEverywhere(useCaller(), "read");
  return (
    <Page title="Playbooks" about="The steps that agents follow, and what earlier runs have learnt about them.">
      <Loaded resource={useResource(loadPlaybooks)} what="the playbooks">
        {({ playbooks }) => {
          const chosen = show === undefined ? (name ?? playbooks[0]?.name) : undefined;
          return (
            <div className="library">
              <nav className="library-names" aria-label="Playbooks">
                {playbooks.map((each) => (
                  <a
                    key={each.name}
                    className="clipped"
                    href={href(["playbooks", each.name])}
                    aria-current={each.name === chosen && "page"}
                  >
                    {each.name}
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
