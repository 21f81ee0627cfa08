import { isDeepStrictEqual } from "node:util";
import type { Event } from "../../schemas/events.ts";
import { check } from "./check.ts";
import { isYes } from "./money/people.ts";
import { lineOf, type Tree } from "./tree.ts";

/** A call of a step that names a compensation, over all its tries. */
export interface Booking {
  /** Of its first try. */
  readonly seq: number;
  readonly task: string;
  readonly tool: string;
  readonly args: unknown;
  readonly key: string;
  isUnderWay: boolean;
  /** The tool has answered that it succeeded, or a person has. */
  isDone: boolean;
  output: unknown;
  /** Its step is to be done again. */
  isStale: boolean;
  /** A later call has succeeded under its key. */
  isSuperseded: boolean;
  /** A try to take it back may have acted. */
  mayBeUndone?: boolean | undefined;
  fate?: "begun" | "taken back" | "denied" | undefined;
}

interface Undoing {
  readonly task: string;
  readonly booking: Booking;
  calls: number;
  /** A person's last reply, until a call has used it. */
  reply?: "yes" | "no" | undefined;
  isAllowed: boolean;
  /** A try is in flight in the process that has the run. */
  isTrying?: boolean;
  hasSucceeded: boolean;
}

const MOVES = ["task.started", "task.completed", "model.requested", "tool.started", "wait.began", "plan.started"];
const AT_ONCE = ["crash_loop", "internal_error"];

const describe = ({ seq, task }: Booking): string => `the call of "${task}" at ${seq}`;

/** Judges from the log alone which calls are taken back, when, and on whose word. */
export class CompensationAuditor {
  readonly bookings: Booking[] = [];
  hasEverCompleted = false;
  /** It ended with a fault, or after too many crashes, and takes nothing back. */
  wasGivenUp = false;
  readonly #tree: Tree;
  readonly #args = new Map<string, unknown>();
  /** By task, its latest. */
  readonly #latest = new Map<string, Booking>();
  readonly #withResult = new Set<string>();
  readonly #topics = new Map<string, string>();
  #undoing: Undoing | undefined;
  #isEnding = false;
  #forkedSeq = 0;
  #lastType = "";

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  /** It is its step's last call, and no rework has left it behind. */
  isCurrent(booking: Booking): boolean {
    return this.#latest.get(booking.task) === booking && !this.#isLeftBehind(booking);
  }

  /** Whether its step's present result is this call's. */
  stands(booking: Booking): boolean {
    return this.isCurrent(booking) && this.#withResult.has(booking.task);
  }

  see(event: Event) {
    const { type, data, task = "" } = event;
    const at = `event ${event.seq} (${type} ${task})`;
    if (type === "person.asked") this.#topics.set(data.id, data.topic);
    if (type === "compensation.started") this.#begin(event, at);
    else if (task === this.#undoing?.task) this.#followUndoing(this.#undoing, event, at);
    else if (task === "") this.#followRun(event, at);
    else this.#followStep(event, task, at);
    if (type !== "tool.in_doubt") this.#lastType = type;
  }

  #isDropped({ task }: Booking): boolean {
    return lineOf(this.#tree.get(task)).some(({ isDropped, step }) => isDropped && step.item);
  }

  #isLeftBehind(booking: Booking): boolean {
    return booking.isStale || this.#isDropped(booking);
  }

  /** Those that are known to have acted, and must be dealt with before anything else is. */
  get #owed(): Booking[] {
    const owesAll = this.#isEnding && !this.hasEverCompleted;
    const open = this.bookings.filter(({ isDone, fate, isSuperseded }) => isDone && !fate && !isSuperseded);
    return open.filter((booking) => owesAll || this.#isLeftBehind(booking));
  }

  #followRun({ type, data, seq }: Event, at: string) {
    // Nobody hears the end of that try, whatever the next one says.
    if (this.#undoing?.isTrying && (type === "run.recovered" || type === "run.forked"))
      this.#undoing.booking.mayBeUndone = true;
    if (type === "run.forked") {
      this.#forkedSeq = seq;
      for (const booking of this.bookings)
        booking.mayBeUndone ||= data.deadKeys?.includes(`${booking.tool} ${booking.key}`);
      if (this.#undoing)
        Object.assign(this.#undoing, { isAllowed: false, reply: this.#undoing.reply === "no" && "no" });
    }
    if (["run.failing", "run.cancelling", "run.failed"].includes(type)) this.#isEnding = true;
    if (type === "run.resumed") {
      this.#isEnding = false;
      // A person may have kept a call only so that the run could go on with it.
      for (const booking of this.bookings)
        if (booking.fate === "denied" && !booking.mayBeUndone && !this.#isLeftBehind(booking)) booking.fate = undefined;
    }
    if (type !== "run.completed" && type !== "run.failed" && type !== "run.cancelled") return;
    const isCrashLoop = type === "run.cancelled" && this.#lastType === "run.recovered" && !!this.#undoing;
    this.wasGivenUp = isCrashLoop || (type === "run.failed" && AT_ONCE.includes(data.error.code));
    if (this.wasGivenUp) return;
    const left = this.#undoing?.booking ?? this.#owed[0];
    check(!left, "left-standing", `${at} leaves ${left && describe(left)}`);
    if (type !== "run.completed") return;
    this.hasEverCompleted = true;
    const hollow = this.bookings.find((booking) => booking.fate === "taken back" && this.stands(booking));
    check(!hollow, "hollow", `${at} rests on ${hollow && describe(hollow)}, which was taken back`);
  }

  #followStep(event: Event, task: string, at: string) {
    const { type, data } = event;
    const isQuestion = type === "person.asked" && data.topic !== "unconfined";
    check(!this.#isEnding || !(MOVES.includes(type) || isQuestion), "ending", `${at} moves while the run is ending`);
    if (type === "task.passed_over")
      for (const booking of this.bookings)
        booking.isStale ||= lineOf(this.#tree.get(booking.task)).some(({ id }) => id === task);
    if (!this.#tree.get(task)?.step.compensate) return;
    if (type === "tool.requested") this.#args.set(task, JSON.parse(data.call.arguments));
    if (type === "tool.started") this.#book(event, task, at);
    if (type === "task.completed") this.#withResult.add(task);
    const isWithdrawn = type === "task.invalidated" || type === "task.sent_back" || "feedback" in data;
    if (isWithdrawn) {
      this.#withResult.delete(task);
      for (const booking of this.bookings) booking.isStale ||= booking.task === task;
    }
    const booking = this.#latest.get(task);
    if (!booking) return;
    const isStop = isWithdrawn || type === "task.failed" || type === "task.cancelled";
    if (type === "tool.completed" && data.status === "ok") this.#succeed(booking, data.output);
    if (type === "person.replied" && "text" in data.reply && this.#topics.get(data.question) === "doubt")
      this.#succeed(booking, data.reply.text);
    if (isStop || ["tool.completed", "tool.in_doubt", "tool.held"].includes(type)) booking.isUnderWay = false;
  }

  #succeed(booking: Booking, output: unknown) {
    Object.assign(booking, { isDone: true, output });
    for (const other of this.bookings)
      other.isSuperseded ||= other !== booking && other.tool === booking.tool && other.key === booking.key;
  }

  #book({ seq, data: { tool, key } }: Event<"tool.started">, task: string, at: string) {
    if (this.#latest.get(task)?.isUnderWay) return;
    const spent = this.bookings.find((each) => each.fate === "taken back" && each.tool === tool && each.key === key);
    check(!spent, "hollow", `${at} has the key of ${spent && describe(spent)}, which was taken back`);
    const owed = this.#undoing?.booking ?? this.#owed[0];
    check(!owed, "order", `${at} comes before ${owed && describe(owed)} is taken back`);
    const fresh = { isUnderWay: true, isDone: false, output: null, isStale: false, isSuperseded: false };
    const booking = { seq, task, tool, key, args: this.#args.get(task), ...fresh };
    this.bookings.push(booking);
    this.#latest.set(task, booking);
  }

  #begin({ task = "", data }: Event<"compensation.started">, at: string) {
    const booking = this.bookings.find(({ seq }) => seq === data.of);
    check(booking && !booking.isUnderWay, "taken-back", `${at} is for no call that has ended`);
    check(!booking.fate, "taken-back", `${at} is the second for ${describe(booking)}`);
    const isDue = (this.#isEnding && !this.hasEverCompleted) || !this.stands(booking);
    check(isDue, "taken-back", `${at} is for ${describe(booking)}, which still stands`);
    check(!this.#undoing, "order", `${at} begins beside another`);
    const newer = this.#owed.find(({ seq }) => seq > booking.seq);
    check(!newer, "order", `${at} comes before that of ${newer && describe(newer)}`);
    booking.fate = "begun";
    this.#undoing = { task, booking, calls: 0, isAllowed: false, hasSucceeded: false };
  }

  #followUndoing(undoing: Undoing, event: Event, at: string) {
    const { type, data } = event;
    const { booking } = undoing;
    if (type === "person.replied") undoing.reply = isYes(event) ? "yes" : "no";
    if (type === "tool.requested") {
      const wanted = { args: booking.args, result: booking.output };
      const isRight = isDeepStrictEqual(JSON.parse(data.call.arguments), wanted);
      check(isRight, "taken-back", `${at} lacks the arguments or the result of ${describe(booking)}`);
      check(!undoing.hasSucceeded, "taken-back", `${at} follows a try that succeeded`);
      undoing.calls++;
      undoing.isAllowed = false;
    }
    if (type === "tool.started" && !undoing.isAllowed) {
      const needsPerson = undoing.calls > 1 || !booking.isDone || booking.seq < this.#forkedSeq;
      check(!needsPerson || undoing.reply === "yes", "unasked", `${at} takes back ${describe(booking)}`);
      undoing.isAllowed = true;
      undoing.reply = undefined;
    }
    if (type.startsWith("tool.")) undoing.isTrying = type === "tool.started" && !data.queue;
    if (type === "tool.completed" && data.status === "ok") undoing.hasSucceeded = true;
    const hasFailed = type === "tool.retrying" || (type === "tool.completed" && data.status === "failed");
    if (type === "tool.in_doubt" || (hasFailed && !data.notDone)) booking.mayBeUndone = true;
    if (type !== "task.completed" && type !== "task.cancelled") return;
    const isDenied = type === "task.cancelled";
    check(isDenied ? undoing.reply === "no" : undoing.hasSucceeded, "left-standing", `${at} has no cause to end`);
    booking.fate = "denied";
    // Calls under one key have one effect between them.
    const twins = this.bookings.filter(({ tool, key }) => tool === booking.tool && key === booking.key);
    if (!isDenied) for (const twin of twins) twin.fate = "taken back";
    this.#undoing = undefined;
  }
}
