import type { Event } from "../../schemas/events.ts";
import { check } from "./check.ts";

interface Listener {
  /** Its own id and, for an item, that of its step. */
  readonly names: readonly string[];
  /** What a person has said in sending it back, since it last completed. */
  feedback: string[];
  /** The text of its last request, and of the one that its last reply answered. */
  asked: string;
  answered: string;
}

/** Judges whether agents were shown what people said. It looks for the words in the requests, and trusts no note. */
export class ToldAuditor {
  readonly #listeners = new Map<string, Listener>();
  readonly #words: { readonly text: string; readonly to?: string | undefined }[] = [];

  readonly #messages = new Map<string, string>();

  see(event: Event) {
    if (event.type === "run.told") this.#words.push(event.data);
    if (event.type === "plan.started" || event.type === "plan.revised")
      for (const { taskId, role, each, item } of event.data.steps) {
        const names = item ? [taskId, event.task ?? ""] : [taskId];
        const fresh = { names, feedback: [], asked: "", answered: "" };
        if (role === undefined || each) this.#listeners.delete(taskId);
        else this.#listeners.set(taskId, this.#listeners.get(taskId) ?? fresh);
      }
    if (event.type === "run.said") this.#messages.set(String(event.seq), event.data.text);
    const listener = this.#listeners.get(event.task ?? "");
    if (!listener) return;
    if (event.type === "task.sent_back" && event.data.command) listener.feedback.push(event.data.feedback);
    if (event.type === "task.noted" && event.data.about === "said")
      check(
        event.data.text === this.#messages.get(event.data.source ?? ""),
        "told",
        `event ${event.seq} rewords a message`,
      );
    if (event.type === "model.replied") listener.answered = listener.asked;
    if (event.type === "task.completed" || (event.type === "tool.started" && event.data.effect !== "none")) {
      const due = this.#words.filter(({ to }) => to === undefined || listener.names.includes(to));
      for (const text of [...due.map(({ text }) => text), ...listener.feedback])
        check(
          listener.answered.includes(text),
          "told",
          `event ${event.seq} (${event.type} ${event.task}) follows a reply made without "${text}"`,
        );
    }
    if (event.type === "task.completed") listener.feedback = [];
  }

  seeRequest(task: string, text: string) {
    const listener = this.#listeners.get(task);
    if (listener) listener.asked = text;
  }
}
