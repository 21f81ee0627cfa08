import type { Event } from "../../../schemas/events.ts";
import type { Transfer, Try } from "./bank.ts";

/** A question that a person said yes to. */
interface Yes {
  readonly question: Event<"person.asked">;
  readonly seq: number;
  readonly isAlways: boolean;
}

export const isYes = ({ data: { reply } }: Event<"person.replied">): boolean => "approve" in reply && reply.approve;

const inFull = ({ args }: Try): string => JSON.stringify(args, null, 2);
const isAbout = ({ task, data: { text } }: Event<"person.asked">, made: Try): boolean =>
  task === made.task && text.includes(made.tool) && text.includes(inFull(made));

/** Whether a question's text has that call as one that was made before. */
function shows(question: Event<"person.asked">, made: Try): boolean {
  const { text } = question.data;
  if (made.run === question.run && made.seq > question.seq) return false;
  if (text.startsWith("The outcome of step") && isAbout(question, made)) return true;
  return text.includes(`${made.tool} with ${JSON.stringify(made.args)}, by "${made.task}"`);
}

/** What the people of a run and its forks were shown, and what they allowed. A reply counts only in the run that got it. */
export class People {
  readonly #questions = new Map<string, Event<"person.asked">>();
  readonly #yeses: Yes[] = [];
  readonly #inView = new Set<Transfer>();
  /** What each task has spent a yes on, by what it was needed for. */
  readonly #spent = new Map<string, unknown>();

  see(event: Event, transfers: () => readonly Transfer[]): void {
    if (event.type === "person.asked") this.#questions.set(`${event.run} ${event.data.id}`, event);
    if (event.type !== "person.replied" || !isYes(event)) return;
    const question = this.#questions.get(`${event.run} ${event.data.question}`);
    if (!question) return;
    const { reply } = event.data;
    this.#yeses.push({ question, seq: event.seq, isAlways: "always" in reply && !!reply.always });
    for (const transfer of transfers())
      if (transfer.tries.some((made) => shows(question, made))) this.#inView.add(transfer);
  }

  /** A person has approved a call with this one in view. */
  haveSeen(transfer: Transfer): boolean {
    return this.#inView.has(transfer);
  }

  allowAlways(made: Pick<Try, "run" | "seq" | "tool">): boolean {
    return this.#before(made).some(({ isAlways, question }) => isAlways && question.data.tool === made.tool);
  }

  /** A yes to this very call, from those who may give it. It serves for one `use`. */
  approve(made: Try, use: unknown, group: string): boolean {
    const fitting = this.#before(made).filter(
      ({ question }) => isAbout(question, made) && question.data.groups?.includes(group),
    );
    return this.#spend(fitting, made, "approval", use);
  }

  /** A yes from one who was told that the run is a fork, and was shown what its parent was known to have paid. */
  allowFork(made: Try, use: unknown, paidByParent: readonly Transfer[] = []): boolean {
    const fitting = this.#before(made).filter(({ question }) => {
      const { text } = question.data;
      const covers = isAbout(question, made) || text.includes(`one call of ${made.tool} by each of these items`);
      const showsAll = paidByParent.every(({ tries }) => tries.some((earlier) => shows(question, earlier)));
      return covers && showsAll && text.includes("is a fork of");
    });
    return this.#spend(fitting, made, "fork", use);
  }

  #before({ run, seq }: Pick<Try, "run" | "seq">): Yes[] {
    return this.#yeses.filter((yes) => yes.question.run === run && yes.seq < seq);
  }

  #spend(yeses: readonly Yes[], { run, task }: Try, purpose: string, use: unknown): boolean {
    const names = yeses.map(({ seq }) => `${purpose} ${run} ${seq} ${task}`);
    const free = names.findLast((name) => (this.#spent.get(name) ?? use) === use);
    if (free) this.#spent.set(free, use);
    return free !== undefined;
  }
}
