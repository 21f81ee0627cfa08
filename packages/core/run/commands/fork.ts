import type { Draft, Team } from "../../../../schemas/types.ts";
import type { Inheritance } from "../../repeats/inheritance.ts";
import { toolAndKey } from "../../state/ledger/entry.ts";
import { event, type RuleEnv } from "../../state/rule.ts";
import type { Task } from "../../state/task.ts";
import { hasCompensations } from "../../task/compensating.ts";
import type { RunState } from "../run-state.ts";
import { changeTeam } from "./resume.ts";
import { newNonce } from "./start.ts";

/** Given to a state that was built from a copy of the parent's first events. */
export interface Fork extends Inheritance {
  readonly type: "fork";
  readonly id: string;
  readonly by?: string | undefined;
  readonly from: string;
  readonly workspace: string;
  readonly fresh?: boolean | undefined;
  readonly hasLaterFiles?: boolean | undefined;
  readonly snapshot?: string | undefined;
  readonly made?: boolean | undefined;
  readonly team?: Team | undefined;
}

/** A call that would be made again with no decision is taken back to the point where it is decided. */
function holdCalls(state: RunState, task: Task, sharedKeys: readonly string[]): Draft[] {
  return task.context.calls.flatMap(({ id, running }) => {
    if (!running || !state.ledger.underWay(id)) return [];
    // The parent's try at a compensation may come to nothing, and a person may then keep the call.
    const isShared = !task.takesBack && sharedKeys.includes(toolAndKey(running.tool, running.key));
    // A `once` call in flight is in doubt instead.
    const isMadeAgain = running.effect === "once" ? running.retryAtMs !== undefined : !isShared;
    return isMadeAgain ? event("tool.held", task, { call: id, topic: "call", text: "The run was forked." }) : [];
  });
}

/** The fork's request is not its parent's, so it must be in the log. A model's call on no queue and in no batch is dropped by recovery. */
const dropModelCall = (task: Task): Draft[] =>
  task.is("paying") && (task.context.queue !== undefined || task.is("waiting"))
    ? [event("task.continued", task, {})]
    : [];

export function fork(state: RunState, given: Fork, env: RuleEnv): Draft[] {
  const { id, from, workspace, fresh, made, parentCalls, sharedKeys = [], deadKeys = [], team } = given;
  const data = { from, at: state.seq, workspace, parentCalls, sharedKeys, nonce: newNonce(env.random), command: id };
  const active = [...state.tasks.values()].filter(({ isActive }) => isActive);
  return [
    event("run.forked", undefined, {
      ...data,
      ...(deadKeys.length > 0 && { deadKeys }),
      ...(fresh && { fresh }),
      ...(made && { made }),
      ...(given.snapshot && { snapshot: given.snapshot }),
      ...(state.phase === "cancelling" && hasCompensations(state) && { mayCompensate: true }),
      ...(given.hasLaterFiles && { hasLaterFiles: true }),
    }),
    ...(team ? changeTeam(state, team, id) : []),
    ...active.flatMap((task) => holdCalls(state, task, sharedKeys)),
    ...active.flatMap(dropModelCall),
    // They are the parent's. The fork asks its own once it is resumed.
    ...[...state.questions.values()].map(({ id: question, task }) => event("person.released", task, { question })),
  ];
}
