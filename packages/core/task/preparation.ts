import { CAPS } from "../../../schemas/caps.ts";
import type { Draft } from "../../../schemas/types.ts";
import type { Equipment } from "../outcomes.ts";
import type { RunState } from "../run/run-state.ts";
import { clip } from "../text.ts";
import type { EquipmentRequest } from "../work.ts";
import type { State } from "./chart.ts";
import { type Effect, effectId } from "./effect.ts";
import { isolationOf, placeOf, timeoutOf } from "./place.ts";
import { patienceOf, roleBehind } from "./queues.ts";
import { event } from "./rule.ts";
import { fail } from "./stopping.ts";
import type { Task } from "./task.ts";

type Wanted = Partial<Pick<EquipmentRequest, "tools" | "playbook" | "include" | "reviewed" | "judges">>;

/** Each attempt is prepared anew, and so is one whose team has changed. */
export const isPrepared = (state: RunState, { context }: Task): boolean =>
  context.equippedSeq > Math.max(context.startedSeq, state.context.teamChangedSeq);

export const prepare = (task: Task, sent: { queue?: string } = {}): Draft[] => [event("task.preparing", task, sent)];

export const recordEquipment = (task: Task, { tools, playbook, files, diff }: Equipment): Draft[] => [
  event("task.equipped", task, {
    tools: [...tools],
    listsAllMcp: true,
    ...(playbook && { playbook }),
    ...(files?.length && { files: [...files] }),
    ...(diff && { diff: clip(diff, CAPS.storedResultChars) }),
  }),
];

/** Fetches tools, a playbook, files or a diff from outside. */
export const equipment = (state: RunState, task: Task, wanted: Wanted): Effect => ({
  ...effectId(task, "prepare"),
  queue: task.context.queue === undefined ? undefined : { name: task.context.queue, timeoutMs: timeoutOf(state, task) },
  work: () => ({
    type: "equip",
    request: {
      ...placeOf(state, task),
      // It is prepared before its turn on the workspace, and so before it has a worktree of its own.
      isolation: isolationOf(state, task.parent),
      tools: [],
      playbook: undefined,
      ...wanted,
      origins: state.origins,
      context: state.context.labels,
      timeoutMs: timeoutOf(state, task),
    },
  }),
  on: {
    equipped: (outcome) => recordEquipment(task, outcome.equipment),
    undelivered: ({ reason, wasTaken }, env) =>
      wasTaken || env.nowMs < task.context.workingSinceMs + patienceOf(roleBehind(state, task), env)
        ? [event("call.undelivered", task, { reason })]
        : fail(task, "tool_unavailable", reason),
    broke: ({ message }) => fail(task, "tool_unavailable", message),
  },
});

export const preparing = <Own extends Task>(effect: (state: RunState, task: Own) => Effect): State<Own> => ({
  on: { "task.equipped": "ready", "playbook.step_started": "ready", "call.undelivered": "ready" },
  shows: () => ({ doing: "tool", label: "Getting ready" }),
  awaits: (state, task) => [effect(state, task)],
});
