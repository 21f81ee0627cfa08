import type { Reply } from "../../../schemas/types.ts";
import { resolveAgainst } from "../plan/inputs.ts";
import type { Intent } from "../repeats/keys.ts";
import type { Repeat } from "../repeats/repeats.ts";
import { binds, itemAround } from "../state/ledger/binding.ts";
import type { ListQuestion } from "../state/ledger/decisions.ts";
import type { Calling } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { lineOf } from "../state/under-review.ts";
import { approves } from "./people.ts";

// A list asks once about repeats. The first item that needs a person asks, and each other gets the reply for one call.

function isCovered(
  { state, task }: Calling,
  intent: Intent,
  repeat: Repeat | undefined,
  question: ListQuestion,
): boolean {
  const { id, reply, earlier } = question;
  if (!reply && !state.questions.has(id)) return false;
  if (repeat) return !reply || repeat.open.every((entry) => earlier.has(entry));
  // What it was asked about may have been settled since, which does not take back a person's say.
  const hasNewKey = state.ledger.underKey(intent.tool, intent.key).length === 0;
  return !(reply && approves(reply)) && hasNewKey && [...earlier].some((entry) => binds(entry, task));
}

/** The reply that its list's question has had, or the wait for that. Undefined if that question is not about this call. */
export function replyForList(
  calling: Calling,
  intent: Intent,
  repeat: Repeat | undefined,
): Reply | "person" | undefined {
  const { state, task, call } = calling;
  const item = itemAround(task);
  const question = item?.parent && state.decisions.questionOf(item.parent, intent.tool.name);
  if (!item || !question?.items.has(item)) return undefined;
  const isUsedUp = (question.usedBy.get(item) ?? call.id) !== call.id;
  return !isUsedUp && isCovered(calling, intent, repeat, question) ? (question.reply ?? "person") : undefined;
}

/** The asker's own come first. */
export function forWholeList(state: Run, list: Task, { tool }: Intent, repeat: Repeat): Repeat {
  const ofList = [...state.ledger.looseEnds.open(tool.name)].filter((entry) => lineOf(entry.task).includes(list));
  const open = new Set([...repeat.open, ...ofList.filter(({ outcome }) => outcome === "unknown"), ...ofList]);
  return { ...repeat, open: [...open] };
}

/** The items that the reply also holds for: the arguments of a tool step's, and what an agent's is about. */
export function otherItems(state: Run, asker: Task): string[] {
  const own = itemAround(asker);
  const others = own?.plan?.steps.filter((item) => item !== own && !item.hasEnded) ?? [];
  return others.map((item) => {
    const { args } = item.step;
    if (item.tool === undefined) return `${item.id}, for ${JSON.stringify(item.step.item?.value)}, with any arguments`;
    const made = resolveAgainst(state, item, item.parent?.context.basis ?? {}, args ?? {});
    return `${item.id}, with ${"value" in made ? JSON.stringify(made.value) : "arguments that cannot be made"}`;
  });
}
