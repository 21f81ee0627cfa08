import type { Caller } from "../../../schemas/access.ts";
import { countAskedOf } from "../../../schemas/rights.ts";
import type { Summary } from "../../../schemas/types.ts";
import { type Closing, closingIn } from "../model/closing.ts";
import type { Message } from "../model/latest-messages.ts";
import { gateway, unlessGone } from "./gateway.ts";

/** The badge counts this far. */
export const MAX_COUNTED = 99;

export async function countOwnQuestions(caller: Caller, signal: AbortSignal): Promise<number> {
  const { runs } = await gateway(signal).list({ asksMe: true, limit: MAX_COUNTED + 1 });
  return runs.reduce((sum, run) => sum + countAskedOf(caller, run), 0);
}

export type Asked = Summary["questions"][number] & {
  readonly isToolStep: boolean;
  readonly messages: readonly Message[];
};

/** A summary gives a child team's questions to its step. The child's own says which of its tasks asks. */
export async function loadQuestions(run: string, signal: AbortSignal): Promise<Asked[]> {
  const { questions, tasks, messages = [] } = await gateway(signal).summary(run);
  const found: Asked[] = [];
  for (const asker of new Set(questions.map(({ task }) => task))) {
    const task = tasks.find(({ id }) => id === asker);
    if (task?.run) {
      const inner = await loadQuestions(task.run, signal);
      found.push(
        ...inner.map((question) => ({
          ...question,
          task: `${asker}.${question.task}`,
          messages: messages.length > 0 ? messages : question.messages,
        })),
      );
    } else {
      // The call of any other tool is its compensation.
      const isOwn = (tool = task?.tool): boolean => tool !== undefined && tool === task?.tool;
      const own = questions.filter((question) => question.task === asker);
      found.push(...own.map((question) => ({ ...question, isToolStep: isOwn(question.tool), messages })));
    }
  }
  return found;
}

/** Null while the question is open, or may be asked again. */
export async function loadClosing(run: string, question: string, signal: AbortSignal): Promise<Closing | null> {
  const summary = await gateway(signal).summary(run).catch(unlessGone);
  if (!summary) return {};
  if (summary.questions.some(({ id }) => id === question)) return null;
  const hasEnded = ["completed", "failed", "cancelled"].includes(summary.status);
  return closingIn(gateway(signal).events(run, { signal }), question, hasEnded);
}
