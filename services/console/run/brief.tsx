import { type ReactNode, useMemo, useState } from "react";
import { type RunState, summarize } from "../../../packages/core/index.ts";
import { requirementsOf } from "../../../packages/core/prompts/requirements.ts";
import type { RequirementCheck } from "../../../schemas/types.ts";
import { plural } from "../format.ts";
import { Badge } from "../ui/status.tsx";
import { Prose, Verbatim } from "../ui/text.tsx";
import { TaskLink } from "./task-link.tsx";
import type { ViewProps } from "./view-props.ts";

const REQUIREMENTS_PER_PAGE = 100;

export function Assumptions({ state }: { readonly state: RunState }): ReactNode {
  const { assumptions } = summarize(state);
  if (assumptions.length === 0) return <p className="muted">No agent has stated any.</p>;
  return (
    <ul className="card flush list">
      {[...assumptions.entries()].map(([place, { task, text }]) => (
        <li key={place}>
          <p className="plain-text fill">{text}</p>
          <TaskLink task={task} />
        </li>
      ))}
    </ul>
  );
}

function Verdict({ check }: { readonly check: RequirementCheck | undefined }): ReactNode {
  if (!check) return <Badge>not checked</Badge>;
  return <Badge tone={check.met ? "good" : "bad"}>{check.met ? "met" : "not met"}</Badge>;
}

export function Brief({ view: { state } }: ViewProps): ReactNode {
  const { request, constraints } = state.context;
  const requirements = useMemo(() => requirementsOf({ request, constraints }), [request, constraints]);
  const [shown, setShown] = useState(REQUIREMENTS_PER_PAGE);
  const verifier = state.root?.steps.find(({ step }) => step.verifies);
  const checks = new Map(verifier?.lastResult?.checks?.map((check) => [check.id, check]));
  const isOutdated = checks.size > 0 && !verifier?.result && !state.hasEnded;
  return (
    <div className="sheet">
      <section className="stack tight">
        <h2>Request</h2>
        <div className="card">
          <Prose text={request} />
        </div>
      </section>
      <section className="stack tight">
        <h2>Requirements</h2>
        <p className="muted small">
          {!verifier && "This team has no verify role, so nothing checks the result against them."}
          {isOutdated && "These verdicts are on an earlier result, which is being made again."}
          {verifier && !isOutdated && `The role ${verifier.step.role} checks the result against each.`}
        </p>
        <ol className="card flush list" aria-label="Requirements">
          {requirements.slice(0, shown).map(({ id, text }, index) => (
            <li key={id}>
              <span className="mono muted">{id}</span>
              <div className="fill">
                <Verbatim text={text} isCode={false} />
                {checks.has(id) && <p className="plain-text muted small">{checks.get(id)?.evidence}</p>}
              </div>
              {index >= requirements.length - constraints.length && <Badge>constraint</Badge>}
              {verifier && <Verdict check={checks.get(id)} />}
            </li>
          ))}
        </ol>
        {requirements.length > shown && (
          <button type="button" className="button small" onClick={() => setShown(shown * 4)}>
            {plural(requirements.length - shown, "more requirement")}
          </button>
        )}
      </section>
      <section className="stack tight">
        <h2>Assumptions</h2>
        <Assumptions state={state} />
      </section>
    </div>
  );
}
