import { own } from "../../../schemas/json.ts";
import type { Colleagues } from "../../../schemas/types.ts";
import { canBeAsked } from "../state/agent-question.ts";
import { stepOf } from "../state/judges.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { FIRST_WORDING } from "../state/wording.ts";
import { excerpt } from "../text.ts";

const MAX_NAMED = 10;
const COMMAND_CHARS = 200;

function commandOf(state: Run, task: Task): string {
  const { step, kind } = task;
  const name = kind.doer(step);
  const tool = own(state.teamOf(task).tools, name);
  const command = tool?.kind === "command" ? tool.command.join(" ") : name === "bash" && step.args?.command;
  return excerpt(typeof command === "string" ? command : name, COMMAND_CHARS);
}

function judgeOf(state: Run, judge: Task): NonNullable<Colleagues["judges"]>[number] {
  const { step, kind } = judge;
  if (kind.checks?.(step)) return { step: step.id, is: "check", command: commandOf(state, judge) };
  return { step: step.id, is: step.verifies ? "verifier" : kind.isDoneByPerson ? "person" : "reviewer" };
}

function askableBy(state: Run, task: Task): string[] {
  const found: string[] = [];
  if (!state.roleOf(task)?.tools.includes("ask_agent")) return found;
  for (const other of state.tasks.values()) {
    if (canBeAsked(other, task)) found.push(other.id);
    if (found.length === MAX_NAMED) break;
  }
  return found;
}

/** Who is around an agent whose conversation begins. Plans change, so this is recorded for its briefing to read the same later. */
export function colleaguesOf(state: Run, task: Task): Colleagues | undefined {
  if (task.role === undefined || task.context.transcript || state.context.wording === FIRST_WORDING) return undefined;
  const { step, dependents } = stepOf(task);
  const judges = [...dependents].filter((other) => other.step.reviews?.includes(step.id)).slice(0, MAX_NAMED);
  const askable = askableBy(state, task);
  const from = task.step.item?.from;
  const list = from === undefined ? task.partOf?.context.basis : { from };
  const assumes = list && state.resultsOf(list).some(({ restsOn }) => restsOn.length > 0);
  if (judges.length + askable.length === 0 && !assumes) return undefined;
  return {
    ...(judges.length > 0 && { judges: judges.map((judge) => judgeOf(state, judge)) }),
    ...(askable.length > 0 && { askable }),
    ...(assumes && { list }),
  };
}
