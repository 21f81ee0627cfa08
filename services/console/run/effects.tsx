import { type ReactNode, useState } from "react";
import { undisguised } from "../../../packages/core/disguises.ts";
import type { Entry } from "../../../packages/core/state/ledger/entry.ts";
import { excerpt } from "../../../packages/core/text.ts";
import type { CallOutcome } from "../../../schemas/types.ts";
import { plural } from "../format.ts";
import { isWithin } from "../model/scope.ts";
import { Fold } from "../ui/fold.tsx";
import { Badge } from "../ui/status.tsx";
import { Verbatim } from "../ui/text.tsx";
import { TaskLink } from "./task-link.tsx";
import type { ViewProps } from "./view-props.ts";

const CALLS_PER_PAGE = 12;
const ARGUMENT_CHARS = 300;

const OUTCOMES: Record<CallOutcome, ReactNode> = {
  done: <Badge tone="good">done</Badge>,
  not_done: <Badge tone="plain">not done</Badge>,
  unknown: <Badge tone="warn">unknown</Badge>,
};

const isInDoubt = ({ outcome, isSpent }: Entry): boolean => outcome === "unknown" && !isSpent;

function TakenBack({ call: { compensation, isCompensated, mayBeUndone } }: { readonly call: Entry }): ReactNode {
  if (!compensation) return null;
  const left = mayBeUndone ? "perhaps taken back" : "not taken back";
  const standing = isCompensated ? "taken back" : compensation.isActive ? "to be taken back" : left;
  return (
    <p className="row small">
      <Badge tone={isCompensated ? "plain" : "warn"}>{standing}</Badge>
      <span className="muted">by</span>
      <TaskLink task={compensation.id}>{compensation.tool}</TaskLink>
    </p>
  );
}

/** It took effect, though the run has since dropped the work that it was for. */
const isLeftBehind = ({ outcome, isOpen }: Entry): boolean => outcome === "done" && isOpen;

const needsLook = (call: Entry): boolean => isInDoubt(call) || isLeftBehind(call);

function Arguments({ call }: { readonly call: Entry }): ReactNode {
  const text = undisguised(JSON.stringify(call.args));
  if (text.length <= ARGUMENT_CHARS) return <p className="plain-text small">{text}</p>;
  return (
    <>
      <p className="plain-text small">{excerpt(text, ARGUMENT_CHARS)}</p>
      <Fold summary="All its arguments">{() => <Verbatim text={text} />}</Fold>
    </>
  );
}

/** The ledger. The calls that somebody may have to look into come first. */
export function Effects({ view: { state, within } }: Pick<ViewProps, "view">): ReactNode {
  const [shown, setShown] = useState(CALLS_PER_PAGE);
  const guarded = [...state.ledger.entries.values()].filter(
    ({ isGuarded, task }) => isGuarded && isWithin(within, task),
  );
  if (guarded.length === 0) return null;
  const unknown = guarded.filter(isInDoubt);
  const calls = [...guarded.filter(needsLook), ...guarded.filter((call) => !needsLook(call))];
  return (
    <section className="stack tight" aria-label="Guarded calls">
      <h2 className="label">Guarded calls</h2>
      {state.hasEnded && unknown.length > 0 && (
        <p className="card tinted" data-tone="warn">
          {plural(unknown.length, "call")} may or may not have taken effect. Check with the service behind the tool.
        </p>
      )}
      <ul className="card flush list">
        {calls.slice(0, shown).map((call) => (
          <li key={call.seq}>
            <div className="fill">
              <p className="row">
                <span className="mono clipped">{call.tool.name}</span>
                {call.isUnderWay && !state.hasEnded ? <Badge tone="busy">under way</Badge> : OUTCOMES[call.outcome]}
                <TaskLink task={call.task.id}>{call.task.kind.title(call.task)}</TaskLink>
              </p>
              <TakenBack call={call} />
              {isLeftBehind(call) && !call.compensation && (
                <p className="problem small" data-tone="warn">
                  It took effect, but the work that made it no longer stands.
                </p>
              )}
              {call.isConfirmed && <p className="muted small">A person said that it took effect.</p>}
              <Arguments call={call} />
              <p className="plain-text muted small">Key {undisguised(call.key)}</p>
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
