import { RunState, type Task } from "../../../packages/core/index.ts";
import { argumentsIn } from "../../../packages/core/state/trial.ts";
import type { Case } from "../../../schemas/cases.ts";
import type { Trial } from "../../../schemas/trial.ts";
import type { Event, Reply, Summary, ToolCall } from "../../../schemas/types.ts";

type Question = Summary["questions"][number];

/** What makes a question the same in two runs. A compensation's own id differs, and a summary names only a child's step. */
export const sortOf = (task: Task | undefined, topic: Question["topic"]): string => `${task?.onBehalfOf.id} ${topic}`;

/** What the world gave an earlier run. */
export class Recording {
  readonly state: RunState;
  readonly calls: Trial["recorded"] = [];
  readonly #replies: { readonly sort: string; readonly reply: Reply }[] = [];

  constructor(events: readonly Event[]) {
    this.state = RunState.from(events);
    const written = new Map<string, ToolCall>();
    const started = new Set<string>();
    const questions = new Map<string, Event<"person.asked">>();
    for (const event of events) {
      const { type, data } = event;
      if (type === "model.replied") for (const call of data.calls) written.set(call.id, call);
      if (type === "tool.requested") written.set(data.call.id, data.call);
      if (type === "tool.started") started.add(data.call);
      if (type === "tool.completed" && started.has(data.call) && (data.status === "ok" || data.status === "failed"))
        this.calls.push({
          tool: data.tool,
          args: argumentsIn(written.get(data.call), data.tool),
          isOk: data.status === "ok",
          output: data.output,
        });
      const check =
        type === "playbook.step_done" &&
        events.findLast((each) => each.type === "tool.started" && each.data.call === data.call);
      if (check && check.type === "tool.started")
        this.calls.push({ tool: check.data.tool, args: "{}", isOk: true, output: "" });
      if (event.type === "person.asked") questions.set(event.data.id, event);
      const asked = type === "person.replied" && questions.get(data.question);
      if (asked)
        this.#replies.push({
          sort: sortOf(this.state.tasks.get(asked.task ?? ""), asked.data.topic),
          reply: data.reply,
        });
    }
  }

  /** What a person said to a question of that sort, the `nth` time. */
  replyTo(sort: string, nth: number): Reply | undefined {
    return this.#replies.filter((each) => each.sort === sort)[nth]?.reply;
  }
}

/** Nothing but a person may let commands out of the sandbox. */
export function replyFor(question: Question, { replies }: Case, recorded: Reply | undefined): Reply | undefined {
  if (question.topic === "unconfined" || question.topic === "servers") return { approve: false };
  if (replies === undefined) return recorded;
  if (typeof replies === "string") return { approve: replies === "approve" };
  return question.kind === "approval" ? recorded : { text: replies.answer };
}
