import { type ReactNode, useMemo, useState } from "react";
import { assumptionsOf } from "../../../packages/core/projections/summary.ts";
import { requirementsNow } from "../../../packages/core/prompts/requirements.ts";
import { amendmentsOf } from "../../../packages/core/state/words.ts";
import type { RequirementCheck } from "../../../schemas/types.ts";
import { plural } from "../format.ts";
import { stepsWithin } from "../model/scope.ts";
import { Badge } from "../ui/status.tsx";
import { Verbatim } from "../ui/text.tsx";
import { Amendments } from "./amendments.tsx";
import { Attachments } from "./attachments.tsx";
import { TaskLink } from "./task-link.tsx";
import type { ViewProps } from "./view-props.ts";

const REQUIREMENTS_PER_PAGE = 100;
const ASSUMPTIONS_PER_PAGE = 50;

export function Assumptions({ view: { state, within } }: Pick<ViewProps, "view">): ReactNode {
  const [shown, setShown] = useState(ASSUMPTIONS_PER_PAGE);
  const assumptions = stepsWithin(state, within).flatMap(assumptionsOf);
  if (assumptions.length === 0) return <p className="muted">No agent has stated any.</p>;
  return (
    <ul className="card flush list">
      {[...assumptions.slice(0, shown).entries()].map(([place, { task, text }]) => (
        <li key={place}>
          <p className="plain-text fill">{text}</p>
          <TaskLink task={task} />
        </li>
      ))}
      {assumptions.length > shown && (
        <li>
          <button type="button" className="button small" onClick={() => setShown(shown * 4)}>
            {plural(assumptions.length - shown, "more assumption")}
          </button>
        </li>
      )}
    </ul>
  );
}

function Verdict({ check, isOutdated }: { check: RequirementCheck | undefined; isOutdated: boolean }): ReactNode {
  if (!check) return <Badge>not checked</Badge>;
  if (isOutdated) return <Badge tone="warn">outdated</Badge>;
  return <Badge tone={check.met ? "good" : "bad"}>{check.met ? "met" : "not met"}</Badge>;
}

export function Brief({ view }: ViewProps): ReactNode {
  const { state } = view;
  const { request, constraints, attachments } = state.context;
  const amendmentCount = amendmentsOf(state).length;
  // The state is mutable, and only an amendment changes its requirements.
  const requirements = useMemo(() => requirementsNow(state), [state, amendmentCount]);
  const firstAmendment = requirements.length - amendmentCount;
  const [shown, setShown] = useState(REQUIREMENTS_PER_PAGE);
  const verifier = state.root?.steps.find(({ step }) => step.verifies);
  const checks = new Map(verifier?.lastResult?.checks?.map((check) => [check.id, check]));
  // A run that fails on its verdicts keeps the result that they are about.
  const isOutdated = checks.size > 0 && !verifier?.result && state.context.error?.code !== "unmet_requirements";
  return (
    <div className="sheet">
      <section className="stack tight">
        <h2>Request</h2>
        <div className="card">
          <Verbatim text={request} isCode={false} />
        </div>
      </section>
      {attachments.length > 0 && (
        <section className="stack tight">
          <h2>Attachments</h2>
          <Attachments files={attachments} />
        </section>
      )}
      <Amendments view={view} />
      <section className="stack tight">
        <h2>Requirements</h2>
        <p className="muted small">
          {!verifier && "This team has no verify role, so nothing checks the result against them."}
          {isOutdated && "The last check was of an earlier result, so its verdicts no longer hold."}
          {verifier && !isOutdated && `The role ${verifier.role} checks the result against each.`}
        </p>
        <ol className="card flush list requirements" aria-label="Requirements">
          {requirements.slice(0, shown).map(({ id, text }, index) => (
            <li key={id}>
              <span className="mono muted">{id}</span>
              <div className="fill">
                <Verbatim text={text} isCode={false} />
                {checks.has(id) && <p className="plain-text muted small">{checks.get(id)?.evidence}</p>}
              </div>
              {index >= firstAmendment - constraints.length && (
                <Badge>{index < firstAmendment ? "constraint" : "amendment"}</Badge>
              )}
              {verifier && <Verdict check={checks.get(id)} isOutdated={isOutdated} />}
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
        <Assumptions view={view} />
      </section>
    </div>
  );
}
