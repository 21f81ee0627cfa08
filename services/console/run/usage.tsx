import { Coins } from "lucide-react";
import type { ReactNode } from "react";
import type { RunState, Task } from "../../../packages/core/index.ts";
import { addUsage, NO_USAGE, type Spending, usageTotal } from "../../../packages/core/state/spending.ts";
import { formatCost, formatCount } from "../format.ts";
import { modelsOf } from "../model/models.ts";
import { isWithin, tasksWithin } from "../model/scope.ts";
import { Empty } from "../ui/states.tsx";
import type { ViewProps } from "./view-props.ts";

const tokensOf = ({ inputTokens, outputTokens }: Spending): number => inputTokens + outputTokens;

/** Two teams may have a role of the same name. */
function roleName(state: RunState, { role, teamStep }: Task, within: string | undefined): string | undefined {
  return role !== undefined && teamStep && teamStep.id !== within
    ? `${role} of ${state.teamUnder(teamStep).name}`
    : role;
}

/** The biggest spender first. A team's step has no role, so what its team spent counts once. */
function spendingByRole(state: RunState, within: string | undefined): [string, Spending][] {
  const roles = new Map<string, Spending>();
  for (const task of tasksWithin(state, within)) {
    const { spending } = task;
    const role = roleName(state, task, within);
    if (role === undefined || spending === NO_USAGE) continue;
    const usage = { ...spending, cost: spending.hasUnpriced ? undefined : spending.cost };
    const before = roles.get(role) ?? NO_USAGE;
    const reusedCalls = before.reusedCalls + spending.reusedCalls;
    roles.set(role, { ...addUsage(before, usage, spending.modelCalls), reusedCalls });
  }
  return [...roles].sort(([, a], [, b]) => tokensOf(b) - tokensOf(a));
}

function Tile({ name, value, note }: { name: string; value: string; note: string }): ReactNode {
  return (
    <div className="card tile">
      <dt>{name}</dt>
      <dd className="tile-value">{value}</dd>
      <dd className="muted small">{note}</dd>
    </div>
  );
}

/** Writing to a cache costs more than the list price, so one that nobody reads is a loss. */
function Savings({ spent: { reusedCalls, batchedCalls, saved } }: { readonly spent: Spending }): ReactNode {
  return (
    <>
      {reusedCalls > 0 && (
        <Tile name="Reused replies" value={formatCount(reusedCalls)} note="of earlier runs, at no cost" />
      )}
      {batchedCalls > 0 && <Tile name="Batched calls" value={formatCount(batchedCalls)} note="among the model calls" />}
      {saved > 0 && <Tile name="Saved" value={formatCost(saved)} note="against list prices" />}
      {saved < 0 && <Tile name="Paid extra" value={formatCost(-saved)} note="to fill and keep the cache" />}
    </>
  );
}

export function Usage({ view }: ViewProps): ReactNode {
  const { state, history, within } = view;
  const roles = spendingByRole(state, within);
  if (roles.length === 0) return <Empty icon={Coins} title="No model has replied yet" />;
  const step = state.tasks.get(within ?? "");
  const { spending: spent } = step ?? state;
  const { modelCalls, inputTokens, cachedInputTokens } = spent;
  const { cost } = usageTotal(spent);
  const tokens = tokensOf(spent);
  const { limits } = step ? state.teamUnder(step) : state.team;
  const sofar = history.events.slice(0, state.seq).filter(({ task = "" }) => isWithin(within, state.tasks.get(task)));
  const failedCalls = sofar.filter(({ type }) => type === "model.failed").length;
  const isEstimated = sofar.some(({ data }) => "usage" in data && data.usage?.estimated);
  const tasks = tasksWithin(state, within);
  const modelsOfRole = (role: string): string | undefined => {
    const players = tasks.filter(({ actsFor }) => roleName(state, actsFor, within) === role);
    return modelsOf(view, players) || (players[0] && state.roleOf(players[0])?.model);
  };
  const costLimit = limits.cost === undefined ? "no budget set" : `of a budget of ${formatCost(limits.cost)}`;
  return (
    <div className="sheet">
      <dl className="tiles">
        <Tile
          name="Tokens"
          value={formatCount(tokens)}
          note={limits.tokens === undefined ? "no budget set" : `of a budget of ${formatCount(limits.tokens)}`}
        />
        <Tile name="Cost" value={formatCost(cost)} note={cost === null ? "a model has no price" : costLimit} />
        <Tile
          name="Model calls"
          value={formatCount(modelCalls)}
          note={failedCalls ? `and ${formatCount(failedCalls)} that failed` : "none failed"}
        />
        <Tile
          name="From cache"
          value={`${Math.round((100 * cachedInputTokens) / (inputTokens || 1))}%`}
          note="of input tokens"
        />
        <Savings spent={spent} />
      </dl>
      <div className="card flush">
        <table className="table" aria-label="Usage by role">
          <thead>
            <tr>
              <th>Role</th>
              <th className="fill wide-only">Share of tokens</th>
              {["Calls", "Input", "Output", "Cost"].map((name) => (
                <th key={name} className="number">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {roles.map(([role, spending]) => (
              <tr key={role}>
                <td className="name">
                  <strong>{role}</strong>
                  <div className="muted small">{modelsOfRole(role)}</div>
                </td>
                <td className="fill wide-only">
                  <div className="share">
                    <div style={{ width: `${(100 * tokensOf(spending)) / (tokens || 1)}%` }} />
                  </div>
                </td>
                <td className="number">
                  {formatCount(spending.modelCalls)}
                  {spending.reusedCalls > 0 && (
                    <div className="muted small">{formatCount(spending.reusedCalls)} reused</div>
                  )}
                </td>
                <td className="number">{formatCount(spending.inputTokens)}</td>
                <td className="number">{formatCount(spending.outputTokens)}</td>
                <td className="number">{formatCost(usageTotal(spending).cost)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {isEstimated && <p className="muted small">Some counts are estimates: the model service reported none.</p>}
    </div>
  );
}
