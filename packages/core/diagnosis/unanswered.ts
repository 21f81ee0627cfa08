import type { Event, Finding } from "../../../schemas/types.ts";
import type { Task } from "../state/task.ts";
import { excerpt, quote } from "../text.ts";
import type { Detector } from "./detector.ts";

const SHOWN_CHARS = 200;

interface Lost {
  readonly asked: Event<"message.asked">;
  readonly seq: number;
}

const findingOf = (task: Task, { asked, seq }: Lost, completedSeq: number): Finding => ({
  kind: "unanswered",
  task: task.id,
  seqs: [asked.seq, seq, completedSeq],
  text: `${task.id} handed in its result with no answer from ${quote(asked.data.to)} to: ${excerpt(asked.data.question, SHOWN_CHARS)}`,
  remedy: `Send ${task.id} back with the answer. In the team, name whom it can ask, and have it need that step, so that there is someone to answer.`,
});

export const unanswered: Detector = () => {
  const questions = new Map<string, Event<"message.asked">>();
  const lost = new Map<Task, Lost[]>();
  const found: Finding[] = [];
  /** A later question that got an answer may be the same one, put to someone else. */
  const forgive = (task: Task, askedSeq: number): unknown =>
    lost.set(task, lost.get(task)?.filter(({ asked }) => asked.seq > askedSeq) ?? []);
  return {
    see(event, task, call) {
      if (event.type === "message.asked") questions.set(event.data.message, event);
      else if (event.type === "message.answered") forgive(task, questions.get(event.data.message)?.seq ?? 0);
      else if (call?.name === "ask_user" && call.status === "ok") forgive(task, event.seq);
      else if (event.type === "task.noted" && event.data.about === "told") forgive(task, event.seq);
      else if (event.type === "message.undeliverable") {
        const asked = questions.get(event.data.message);
        if (asked) lost.set(task, [...(lost.get(task) ?? []), { asked, seq: event.seq }]);
      } else if (event.type === "task.completed") {
        // The questions of an attempt that was stopped went with it.
        const own = lost.get(task)?.filter(({ asked }) => asked.seq > task.context.startedSeq) ?? [];
        found.push(...own.map((each) => findingOf(task, each, event.seq)));
        lost.delete(task);
      }
    },
    findings: () => found,
  };
};
