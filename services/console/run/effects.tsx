import { type ReactNode, useState } from "react";
import { undisguised } from "../../../packages/core/disguises.ts";
import type { RunState } from "../../../packages/core/index.ts";
import { excerpt } from "../../../packages/core/text.ts";
import type { CallOutcome } from "../../../schemas/types.ts";
import { plural } from "../format.ts";
import { Badge } from "../ui/status.tsx";
import { TaskLink } from "./task-link.tsx";

const CALLS_PER_PAGE = 12;
const ARGUMENT_CHARS = 300;

const OUTCOMES: Record<CallOutcome, ReactNode> = {
  done: <Badge tone="good">done</Badge>,
  not_done: <Badge tone="plain">not done</Badge>,
  unknown: <Badge tone="warn">unknown</Badge>,
};

/** The ledger. The calls that somebody may have to look into come first. */
export function Effects({ state }: { readonly state: RunState }): ReactNode {
  const [shown, setShown] = useState(CALLS_PER_PAGE);
  const guarded = [...state.ledger.entries.values()].filter(({ isGuarded }) => isGuarded);
  if (guarded.length === 0) return null;
  const unknown = guarded.filter(({ outcome }) => outcome === "unknown");
  const calls = [...unknown, ...guarded.filter(({ outcome }) => outcome !== "unknown")];
  return (
    <section className="stack tight" aria-label="Guarded calls">
      <h2 className="label">Guarded calls</h2>
      {state.hasEnded && unknown.length > 0 && (
        <p className="card tinted" data-tone="warn">
          {plural(unknown.length, "call")} may or may not have taken effect. Check with the service behind the tool.
        </p>
      )}
      <ul className="card flush list">
        {calls.slice(0, shown).map(({ seq, task, tool, args, key, outcome, isUnderWay }) => (
          <li key={seq}>
            <div className="fill">
              <p className="row">
                <span className="mono clipped">{tool.name}</span>
                {isUnderWay && !state.hasEnded ? <Badge tone="busy">under way</Badge> : OUTCOMES[outcome]}
                <TaskLink task={task.id} />
              </p>
              <p className="plain-text small">{undisguised(excerpt(JSON.stringify(args), ARGUMENT_CHARS))}</p>
              <p className="plain-text muted small">Key {undisguised(key)}</p>
            </div>
          </li>
        ))}
        {calls.length > shown && (
          <li>
            <button type="button" className="button small" onClick={() => setShown(shown * 4)}>
              {plural(calls.length - shown, "more call")}
            </button>
          </li>
        )}
      </ul>
    </section>
  );
}
