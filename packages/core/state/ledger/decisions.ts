import type { Event, Reply } from "../../../../schemas/types.ts";
import type { ReplyTerms } from "../../../../schemas/upkeep.ts";
import type { Run } from "../run.ts";
import type { Task } from "../task.ts";
import { type Act, binds, itemAround } from "./binding.ts";
import type { Entry } from "./entry.ts";
import { TeamTools } from "./team-tools.ts";

/** A question that was asked once for all the items of a list. */
export interface ListQuestion {
  readonly id: string;
  readonly list: string;
  readonly seq: number;
  /** If it was asked during a head start, when the attempt began that went on from there. */
  keptSeq?: number;
  readonly earlier: ReadonlySet<Entry>;
  /** The items that it names. One that had ended then is not among them, even if it is taken up again. */
  readonly items: ReadonlySet<Task>;
  reply?: Reply;
  /** Each item gets the reply for one call. This has that call's id. */
  readonly usedBy: Map<Task, string>;
}

export interface Denial extends Act {
  readonly tool: string;
  /** Of the approval that the process which was to make the call had asked for. */
  readonly terms: ReplyTerms | undefined;
}

/** What people have decided about a run's guarded calls. It follows from the events alone. */
export class Decisions {
  /** The tools that a person has made repeatable. */
  readonly repeatable: TeamTools = new TeamTools();
  readonly #denials: Denial[] = [];
  /** The latest, by the list's task and the tool. */
  readonly #ofLists: Map<string, ListQuestion> = new Map();

  denialFor(caller: Task, tool: string): Denial | undefined {
    return this.#denials.findLast((denial) => denial.tool === tool && binds(denial, caller));
  }

  /** It holds for one attempt of its list. */
  questionOf(list: Task, tool: string): ListQuestion | undefined {
    const question = this.#ofLists.get(`${list.id} ${tool}`);
    return question && (question.keptSeq ?? question.seq) >= list.context.startedSeq ? question : undefined;
  }

  /** Call it before the event is applied. */
  note(state: Run, event: Event, task: Task | undefined): void {
    if (event.type === "run.forked") {
      this.repeatable.clear();
      this.#ofLists.clear();
    }
    if (event.type === "person.asked" && event.data.list !== undefined) {
      const { id, list, tool, call = "", earlier = [] } = event.data;
      const shown = new Set(earlier.flatMap((seq) => state.ledger.entries.get(seq) ?? []));
      // The item that asks is answered for that call alone, even if it never makes it.
      const asker = task && itemAround(task);
      const usedBy = new Map(asker ? [[asker, call]] : []);
      const items = new Set(asker?.plan?.steps.filter(({ hasEnded }) => !hasEnded));
      this.#ofLists.set(`${list} ${tool}`, { id, list, seq: event.seq, earlier: shown, items, usedBy });
    }
    if (event.type === "task.started" && task?.everyPlan[0]?.isEarly)
      for (const question of this.#ofLists.values()) if (question.list === task.id) question.keptSeq = event.seq;
    if (event.type === "person.replied") this.#takeReply(state, event);
    const isUse = event.type === "tool.started" || (event.type === "tool.completed" && event.data.status === "denied");
    const item = isUse && task && this.#ofLists.size > 0 && itemAround(task);
    if (!item) return;
    const question = this.#ofLists.get(`${item.parent?.id} ${event.data.tool}`);
    if (question?.reply && !question.usedBy.has(item)) question.usedBy.set(item, event.data.call);
  }

  #takeReply(state: Run, { seq, data }: Event<"person.replied">): void {
    const asked = state.questions.get(data.question);
    if (asked?.tool === undefined) return;
    const { task, tool, topic, list, earlier = [] } = asked;
    const { reply } = data;
    const ofList = this.#ofLists.get(`${list} ${tool}`);
    if (ofList?.id === data.question) ofList.reply = { ...reply, ...(data.expired && { expired: true }) };
    if ("text" in reply) {
      // Only a step whose call is in doubt takes an answer, which is that call's output.
      const inDoubt = state.ledger.madeUnder(task).at(-1);
      if (!inDoubt || topic !== "doubt") return;
      inDoubt.isConfirmed = true;
      inDoubt.output = reply.text;
      return;
    }
    if (!reply.approve) {
      const terms = task.context.calls.find(({ id }) => id === asked.call)?.held?.terms;
      this.#denials.push({ task, seq, tool, terms: terms ?? this.denialFor(task, tool)?.terms });
      return;
    }
    if (reply.always) this.repeatable.add(state.teamOf(task), tool);
    for (const entry of earlier.flatMap((each) => state.ledger.entries.get(each) ?? [])) entry.isClosed = true;
  }
}
