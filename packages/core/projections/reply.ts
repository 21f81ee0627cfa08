import type { Event, Team } from "../../../schemas/types.ts";
import { afterUnopenedThinking, unwrap } from "../kinds/agent/reply-text.ts";
import { ONLY_THE_RESULT } from "../kinds/agent/stray-report.ts";
import { kindOf } from "../kinds/index.ts";
import type { OpenQuestion, Run } from "../state/run.ts";
import { resultStep, rootSteps } from "../team/root-steps.ts";
import { asText, bullets, paragraphs } from "../text.ts";

/** Why a reply has stopped: it is whole, it asks the person something, the run waits for another, or there is none. */
export type ReplyEnding = "replied" | "asks" | "waits" | "failed";

export interface ReplySoFar {
  /** The name of its message's command, which is the same for whoever follows it. */
  readonly id: string;
  /** It mostly grows. But the text of a call that is made again is taken back. */
  readonly text: string;
  readonly ending: ReplyEnding | undefined;
}

/** After these notes, the agent's last text does not count. */
const REJECTIONS = ["invalid_output", "playbook"];

/** Such a text may turn out to be thinking, or a call that was written out. */
const UNCLEAR = /^\s*(?:[<{[`]|$)/;

/** From here on, a model thinks or writes a call out. */
const MARKUP = /<(?:think|tool_call|function)/;

/** The step of the agent that people talk with, if the team has one. */
export function replyingStep(team: Team): string | undefined {
  const step = rootSteps(team).find(({ id }) => id === resultStep(team));
  return step && kindOf(step, team).listens ? step.id : undefined;
}

/** The `ask_user` that a person's next message answers. */
export const questionToPerson = (state: Run): OpenQuestion | undefined =>
  state.openQuestions.find(({ topic, task }) => topic === "question" && task.id === replyingStep(state.team));

/** `counts` is given the id of a message's command. */
export function latestMessageSeq({ talk, team }: Run, counts: (command: string) => boolean): number {
  const agent = replyingStep(team);
  const said = talk.all.findLast(({ to = agent, command = "" }) => to === agent && counts(command));
  const answered = talk.answers.findLast(({ task }) => task.id === agent);
  return Math.max(1, said?.seq ?? 0, answered?.seq ?? 0);
}

/**
 * All that one agent says from hearing a person's message until it hears the next. It is given the events from that
 * message on. What the run rejects or has done again is taken out.
 */
export class Reply {
  /** The seq of the model call whose text is on its way. */
  request: number | undefined;
  readonly #agent: string;
  readonly #seq: number;
  #isHeard: boolean;
  #isWhole = false;
  #hasFailed = false;
  #question: string | undefined;
  #said: string[] = [];
  /** Of a reply that was cut off, and that the next one continues. */
  #carried = "";
  #endsInText = false;

  constructor(agent: string, message: Event) {
    this.#agent = agent;
    this.#seq = message.seq;
    // An agent that is at work finishes its turn first.
    this.#isHeard = message.type !== "run.said";
  }

  /** `draft` is what has come so far for `request`. */
  textWith(draft: string): string {
    const written = this.#carried + draft;
    const [coming = ""] = (afterUnopenedThinking(written) ?? written).split(MARKUP, 1);
    return paragraphs([...this.#said, !UNCLEAR.test(coming) && coming.trimStart()]);
  }

  /** `status` is the run's, once it has nothing more to do. */
  ending(status: "waiting" | "ended" | undefined): ReplyEnding | undefined {
    if (this.#isWhole) return "replied";
    if (this.#question !== undefined && status !== "ended") return "asks";
    if (!status) return undefined;
    if (this.#hasFailed) return "failed";
    return status === "waiting" ? "waits" : "replied";
  }

  /** The person's next message answers an open question, so they must see it, even if it is of an earlier turn. */
  endWith(question: OpenQuestion): void {
    if (this.#question === undefined) this.#ask(question);
  }

  apply(event: Event): void {
    if (this.#isWhole) return;
    const { type, data, task } = event;
    if (type === "run.failed" || type === "run.cancelled") this.#hasFailed = true;
    if (type === "run.resumed") this.#hasFailed = false;
    if (task !== this.#agent) return;
    if (type === "task.noted" && data.about === "said") {
      this.#isWhole = this.#isHeard && Number(data.source) > this.#seq;
      this.#isHeard ||= Number(data.source) === this.#seq;
    }
    if (this.#isHeard) this.#follow(event);
  }

  #follow(event: Event): void {
    const { type, data } = event;
    if (type.startsWith("model.") && type !== "model.discarded") this.request = undefined;
    switch (type) {
      case "model.requested":
        // Its notes for itself may hold what tools and other agents told it.
        if (data.summaryOf === undefined) this.request = event.seq;
        break;
      case "model.replied":
        if (!data.isSummary) this.#addReply(data);
        break;
      case "task.noted":
        if (REJECTIONS.includes(data.about)) this.#takeBackLast();
        if (data.about === "report") this.#takeBackAll();
        break;
      case "tool.completed":
        if (data.output === ONLY_THE_RESULT) this.#takeBackAll();
        break;
      case "task.sent_back":
      case "task.invalidated":
        this.#takeBackAll();
        break;
      case "task.completed":
        if (!this.#endsInText) this.#add(asText(data.output));
        break;
      case "task.answered":
        this.#isWhole = data.next === undefined;
        break;
      case "task.failed":
      case "task.cancelled":
        this.request = undefined;
        this.#hasFailed = true;
        break;
      case "person.asked":
        if (data.topic === "question") this.#ask(data);
        break;
      case "person.replied":
        this.#isWhole = data.question === this.#question;
        break;
      case "person.released":
        if (data.question === this.#question) this.#question = undefined;
        break;
    }
  }

  #addReply({ text, calls, finish }: Event<"model.replied">["data"]): void {
    const whole = this.#carried + text;
    const goesOn = finish === "length" && calls.length === 0;
    this.#carried = goesOn ? whole : "";
    this.#hasFailed = false;
    this.#endsInText = !goesOn && calls.length === 0 && unwrap(whole).trim() !== "";
    if (!goesOn) this.#add(unwrap(whole));
  }

  #ask({ id, text, options }: Pick<OpenQuestion, "id" | "text" | "options">): void {
    this.#question = id;
    this.#add(text);
    if (options.length > 0) this.#add(bullets(options));
  }

  /** Models write their result or their question as text, and then give it to a tool too. */
  #add(given: string): void {
    const text = given.trim();
    const last = this.#said.at(-1);
    if (text === "" || (!this.#endsInText && last?.includes(text))) return;
    if (last !== undefined && text.includes(last)) this.#said.pop();
    this.#said.push(text);
  }

  #takeBackLast(): void {
    if (this.#endsInText) this.#said.pop();
    this.#endsInText = false;
  }

  #takeBackAll(): void {
    this.#said = [];
    this.#carried = "";
    this.request = undefined;
  }
}
