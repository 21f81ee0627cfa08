import type { Caller } from "../../../schemas/access.ts";
import { countAskedOf } from "../../../schemas/rights.ts";
import type { Event, Summary } from "../../../schemas/types.ts";
import { gateway, unlessGone } from "./gateway.ts";

/** The badge counts this far. */
export const MAX_COUNTED = 99;

export async function countOwnQuestions(caller: Caller, signal: AbortSignal): Promise<number> {
  const { runs } = await gateway(signal).list({ asksMe: true, limit: MAX_COUNTED + 1 });
  return runs.reduce((sum, run) => sum + countAskedOf(caller, run), 0);
}

export type Asked = Summary["questions"][number] & { readonly isToolStep: boolean };

/** A summary gives a child team's questions to its step. The child's own says which of its tasks asks. */
export async function loadQuestions(run: string, signal: AbortSignal): Promise<Asked[]> {
  const { questions, tasks } = await gateway(signal).summary(run);
  const found: Asked[] = [];
  for (const asker of new Set(questions.map(({ task }) => task))) {
    const task = tasks.find(({ id }) => id === asker);
    if (task?.run) {
      const inner = await loadQuestions(task.run, signal);
      found.push(...inner.map((question) => ({ ...question, task: `${asker}.${question.task}` })));
    } else {
      // The call of any other tool is its compensation.
      const isOwn = (tool = task?.tool): boolean => tool !== undefined && tool === task?.tool;
      const own = questions.filter((question) => question.task === asker);
      found.push(...own.map((question) => ({ ...question, isToolStep: isOwn(question.tool) })));
    }
  }
  return found;
}

export interface Closing {
  /** There is none if the question was withdrawn, or its run deleted. */
  readonly replied?: Event<"person.replied">;
}

/** Null while the question is open. */
export async function loadClosing(run: string, question: string, signal: AbortSignal): Promise<Closing | null> {
  const summary = await gateway(signal).summary(run).catch(unlessGone);
  if (!summary) return {};
  if (summary.questions.some(({ id }) => id === question)) return null;
  for await (const event of gateway(signal).events(run, { signal }))
    if (event.type === "person.replied" && event.data.question === question) return { replied: event };
  return {};
}
