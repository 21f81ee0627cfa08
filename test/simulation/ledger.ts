import type { Event } from "../../schemas/events.ts";
import { check } from "./auditor.ts";

interface Payer {
  readonly id: string;
  readonly parent: Payer | undefined;
  readonly place: string;
  isStep: boolean;
  isReview: boolean;
  /** A step with `each`. Its items outlast its invalidation, and a new item is a new intent. */
  isList: boolean;
  invalidatedSeq: number;
  /** For a tool step, the intent that it has carried out. */
  fulfilled?: string | undefined;
}

interface Payment {
  readonly tool: string;
  readonly key: string;
  readonly task: string;
  readonly seq: number;
}

const lineOf = (payer: Payer | undefined): Payer[] => (payer ? [payer, ...lineOf(payer.parent)] : []);

/** What one run's log says of its calls. A fork starts a new one, from the events that it shares. */
class Story {
  readonly payers = new Map<string, Payer>();
  readonly arguments = new Map<string, string>();
  /** By place and then by call: the intents that have been carried out. */
  readonly done = new Map<string, Map<string, Set<string>>>();
  readonly open = new Map<string, { readonly intent: string; readonly among: string }>();
  readonly retried = new Set<string>();
  /** By key. */
  readonly started = new Map<string, Event<"tool.started">>();
  /** The call that each question is about, or for one in doubt its task. */
  readonly asked = new Map<string, string>();
  readonly approvals: { readonly about: string; readonly command: string }[] = [];
}

/**
 * The outside world's books, which outlive crashes and forks. A service that takes keys charges once for each, so each
 * intent must have one key and each key one intent. One that takes none charges for every call, so a call that the run
 * may not know it has made needs a person's word. Like the auditor, it shares no code with the core.
 */
export class Ledger {
  #story = new Story();
  readonly #keyOfIntent = new Map<string, string>();
  readonly #intentOfKey = new Map<string, string>();
  readonly #payments: Payment[] = [];
  readonly #spentApprovals = new Set<string>();

  startOver() {
    this.#story = new Story();
  }

  see(event: Event) {
    const story = this.#story;
    const payer = story.payers.get(event.task ?? "");
    if (event.type === "plan.started" || event.type === "plan.revised")
      for (const { taskId: id, id: step, tool, reviews, each, item } of event.data.steps) {
        const fresh = { id, parent: payer, place: `${payer?.place ?? ""}/${item?.key ?? step}`, invalidatedSeq: 0 };
        const kind = {
          isStep: tool !== undefined,
          isReview: item ? !!payer?.isReview : !!reviews?.length,
          isList: !!each,
        };
        story.payers.set(id, Object.assign(story.payers.get(id) ?? fresh, kind));
      }
    if (event.type === "model.replied")
      for (const call of event.data.calls) story.arguments.set(call.id, call.arguments);
    if (event.type === "tool.requested") story.arguments.set(event.data.call.id, event.data.call.arguments);
    if (event.type === "person.asked") story.asked.set(event.data.id, event.data.call ?? event.task ?? "");
    if (event.type === "person.replied" && "approve" in event.data.reply && event.data.reply.approve)
      story.approvals.push({ about: story.asked.get(event.data.question) ?? "", command: event.data.command ?? "" });
    if (event.type === "tool.retrying") story.retried.add(event.data.call);
    if (event.type === "tool.started") story.started.set(event.data.key, event);
    if (!payer) return;
    if (event.type === "task.invalidated") payer.invalidatedSeq = event.seq;
    if (event.type === "task.invalidated" || event.type === "task.sent_back")
      for (const each of story.payers.values()) {
        if (!lineOf(each).includes(payer)) continue;
        story.done.delete(each.place);
        each.fulfilled = undefined;
      }
    if (event.type === "tool.started" && event.data.tool === "put") this.#checkKey(payer, event);
    const call = event.type === "tool.completed" && event.data.status === "ok" && story.open.get(event.data.call);
    if (!call) return;
    this.#doneAt(payer, call.among).add(call.intent);
    if (payer.isStep) payer.fulfilled = call.intent;
  }

  /** A `once` call has taken effect. */
  pay(tool: string, key: string, task: string) {
    const { payers, started, approvals } = this.#story;
    const [payer, start] = [payers.get(task), started.get(key)];
    if (!payer || !start) return;
    check(
      !this.#payments.some((each) => each.key === key && each.seq === start.seq && start.data.queue),
      "queues",
      `two workers made the call of event ${start.seq}`,
    );
    const isForgotten = (earlier: Payment) => {
      if (earlier.key === key || !started.has(earlier.key)) return true;
      if (payer.isStep && earlier.task === task) return true;
      const shared = lineOf(payer).filter((each) => lineOf(payers.get(earlier.task)).includes(each));
      return shared.some(
        ({ invalidatedSeq, isReview, isList }) => !isReview && !isList && invalidatedSeq > earlier.seq,
      );
    };
    const repeated = this.#payments.find((earlier) => earlier.tool === tool && isForgotten(earlier));
    const approval = approvals.findLast(
      ({ about, command }) => [start.data.call, task].includes(about) && !this.#spentApprovals.has(command),
    );
    const isCheck = payer.isStep && payer.isReview;
    check(
      !repeated || isCheck || approval,
      "ledger",
      `"${task}" paid with ${tool} unasked, as event ${repeated?.seq} had`,
    );
    if (approval) this.#spentApprovals.add(approval.command);
    this.#payments.push({ tool, key, task, seq: start.seq });
  }

  #doneAt({ place }: Payer, among: string): Set<string> {
    const here = this.#story.done.get(place) ?? new Map<string, Set<string>>();
    this.#story.done.set(place, here.set(among, here.get(among) ?? new Set()));
    return here.get(among) as Set<string>;
  }

  #checkKey(payer: Payer, { seq, data: { call, key } }: Event<"tool.started">) {
    const story = this.#story;
    const among = story.arguments.get(call) ?? "";
    const again = story.retried.delete(call) ? story.open.get(call)?.intent : payer.fulfilled;
    const intent = again ?? `${payer.place} ${among} number ${this.#doneAt(payer, among).size + 1}`;
    story.open.set(call, { intent, among });
    check((this.#keyOfIntent.get(intent) ?? key) === key, "keys", `event ${seq} pays ${intent} again, under a new key`);
    check((this.#intentOfKey.get(key) ?? intent) === intent, "keys", `event ${seq} gives ${intent} the key of another`);
    this.#keyOfIntent.set(intent, key);
    this.#intentOfKey.set(key, intent);
  }
}
