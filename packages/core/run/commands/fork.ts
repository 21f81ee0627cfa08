import type { Draft, PastEffect, Team, ToolCall } from "../../../../schemas/types.ts";
import type { Call } from "../../task/context.ts";
import { approves } from "../../task/people.ts";
import { event, type RuleEnv } from "../../task/rule.ts";
import type { Task } from "../../task/task.ts";
import { findTool } from "../../toolset/look-up.ts";
import type { RunState } from "../run-state.ts";
import { changeTeam } from "./resume.ts";
import { newNonce } from "./start.ts";

/** Given to a state that was built from a copy of the parent's first events. */
export interface Fork {
  readonly type: "fork";
  readonly id: string;
  readonly by?: string | undefined;
  readonly from: string;
  readonly workspace: string;
  readonly fresh?: boolean | undefined;
  readonly pastEffects: readonly PastEffect[];
  readonly team?: Team | undefined;
}

/** Whether it has got past the point where a person is asked about it, and has yet to start. */
function isCleared({ context }: Task, call: Call): boolean {
  if (call.running || call.result) return false;
  const asked = context.questions.findLast((each) => each.call === call.id && each.topic !== "unconfined");
  return asked ? !!asked.reply && approves(asked.reply) : call.approved || call.held !== undefined;
}

/** The new request of a call that was in doubt, if a person has just allowed it to run again. */
function allowedRepeat(state: RunState, task: Task, env: RuleEnv): Draft[] {
  const reply = task.context.questions.find(({ topic }) => topic === "doubt")?.reply;
  const move = reply && approves(reply) && task.now.rule?.(state, task, env);
  return typeof move === "object" ? move.filter(({ type }) => type === "tool.requested") : [];
}

/** The parent has used up the approvals that it acted on after the cut, so those calls are held for new ones. */
function askAgain(state: RunState, task: Task, pastEffects: readonly PastEffect[], env: RuleEnv): Draft[] {
  const repeat = allowedRepeat(state, task, env);
  const cleared: ToolCall[] = [
    ...task.context.calls.filter((call) => isCleared(task, call)),
    ...repeat.flatMap((draft) => (draft.type === "tool.requested" ? draft.data.call : [])),
  ];
  const holds = cleared.flatMap(({ id, name, arguments: args }) => {
    const tool = findTool(task.kind.tools(state, task), name)?.name;
    if (!pastEffects.some((past) => past.tool === tool)) return [];
    const text = `The run that this one was forked from has already done this. May "${task.id}" run ${tool} with these arguments?\n${args}`;
    return event("tool.held", task, { call: id, topic: "change", text });
  });
  if (holds.length === 0) return [];
  return [...(task.is("waiting") ? [event("task.continued", task, {})] : []), ...repeat, ...holds];
}

export function fork(state: RunState, given: Fork, env: RuleEnv): Draft[] {
  const { id, from, workspace, fresh, pastEffects, team } = given;
  const data = {
    from,
    at: state.seq,
    workspace,
    pastEffects: [...pastEffects],
    nonce: newNonce(env.random),
    command: id,
  };
  const active = state.phase === "running" ? [...state.tasks.values()].filter(({ isActive }) => isActive) : [];
  // The cut may lie between an earlier fork and the holds that came with it.
  const used = state.isDormant ? [...state.context.pastEffects, ...pastEffects] : pastEffects;
  return [
    event("run.forked", undefined, { ...data, ...(fresh && { fresh }) }),
    ...(team ? changeTeam(state, team, id) : []),
    ...active.flatMap((task) => askAgain(state, task, used, env)),
  ];
}
