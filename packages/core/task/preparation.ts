import { CAPS } from "../../../schemas/caps.ts";
import type { Draft } from "../../../schemas/types.ts";
import { type Effect, effectId } from "../state/effect.ts";
import type { Equipment } from "../state/outcomes.ts";
import { isolationOf, placeOf, timeoutOf } from "../state/place.ts";
import { event } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import type { Behaviour, State } from "../state/task-chart.ts";
import { to } from "../state/task-chart.ts";
import type { EquipmentRequest } from "../state/work.ts";
import { clip } from "../text.ts";
import { patienceOf, roleBehind } from "./queues.ts";
import { fail } from "./stopping.ts";

type Wanted = Partial<Pick<EquipmentRequest, "tools" | "playbook" | "include" | "describes" | "reviewed" | "judges">>;

/** Each attempt is prepared anew, and so is one whose team has changed. */
export const isPrepared = (state: Run, { context }: Task): boolean =>
  context.equippedSeq > Math.max(context.startedSeq, state.context.teamChangedSeq);

export const prepare = (task: Task, sent: { queue?: string } = {}): Draft[] => [event("task.preparing", task, sent)];

export const recordEquipment = (task: Task, { tools, absent, playbook, files, diff, folder }: Equipment): Draft[] => [
  event("task.equipped", task, {
    tools: [...tools],
    listsAllMcp: true,
    ...(absent?.length && { absent: [...absent] }),
    ...(playbook && { playbook }),
    ...(files?.length && { files: [...files] }),
    ...(folder && { folder }),
    ...(diff && { diff: clip(diff, CAPS.storedResultChars) }),
  }),
];

/** Fetches tools, a playbook, files or a diff from outside. */
export const equipment = (state: Run, task: Task, wanted: Wanted): Effect => ({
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
      uploads: state.context.uploads,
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

export const preparing = (awaits: Behaviour["awaits"]): State => ({
  description: "What it needs from outside is being fetched.",
  tags: "conversing",
  meta: { awaits, shows: () => ({ doing: "tool", label: "Getting ready" }) },
  on: { "task.equipped": to("ready"), "playbook.step_started": to("ready"), "call.undelivered": to("ready") },
});
