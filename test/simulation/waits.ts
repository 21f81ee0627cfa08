import { isDeepStrictEqual } from "node:util";
import type { Event } from "../../schemas/events.ts";
import type { Step } from "../../schemas/step.ts";
import { check } from "./check.ts";
import type { Tree } from "./tree.ts";

const UNIT_MS: Record<string, number> = { s: 1000, d: 86_400_000 };

interface Message {
  readonly id: string;
  readonly name: string;
  readonly data: unknown;
  readonly acceptedMs: number;
}

const nameOf = ({ wait }: Step): string | undefined => (typeof wait === "object" ? wait.for : undefined);

function lengthMs({ wait }: Step): number {
  const length = typeof wait === "object" ? wait.timeout : wait;
  return length ? Number.parseInt(length, 10) * (UNIT_MS[length.slice(-1)] as number) : Number.POSITIVE_INFINITY;
}

/** Judges waits by what senders were told, whatever the log says that it got. */
export class WaitAuditor {
  readonly #tree: Tree;
  /** By name, the first that was accepted. */
  readonly #accepted = new Map<string, Message>();
  readonly #recorded = new Map<string, Event<"run.sent">>();
  /** By task, of its present attempt. */
  readonly #waits = new Map<string, { readonly name: string | undefined; readonly untilMs: number }>();
  readonly #planned = new Set<string | undefined>();
  #hasEnded = false;

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  /** Whether a gateway that reads the log now would take data of that name. */
  takes(name: string): boolean {
    const { team } = this.#tree;
    const written = [team, ...Object.values(team.teams ?? {})].flatMap(({ plan = [] }) => plan.map(nameOf));
    const begun = [...this.#waits.values()].map((wait) => wait.name);
    return !this.#hasEnded && [...written, ...begun, ...this.#planned].includes(name);
  }

  accept(message: Message) {
    if (!this.#accepted.has(message.name) && !this.#recorded.has(message.name))
      this.#accepted.set(message.name, message);
  }

  /** Call it when no command is on its way. */
  checkNothingLost() {
    for (const { id, name } of this.#accepted.values())
      check(this.#recorded.has(name), "lost", `${id} was accepted, and the log has no "${name}"`);
  }

  see(event: Event) {
    const { type, data, task = "" } = event;
    const at = `event ${event.seq} (${type} ${task})`;
    if (["run.completed", "run.failed", "run.cancelled"].includes(type)) this.#hasEnded = true;
    if (type === "run.resumed") this.#hasEnded = false;
    if (type === "run.sent") this.#seeData(event, at);
    const branch = this.#tree.get(task);
    if (!branch?.step.wait || branch.step.each) return;
    if (type === "task.started") this.#waits.delete(task);
    if (type === "wait.began") {
      const name = nameOf(branch.step);
      const untilMs = Date.parse(event.at) + lengthMs(branch.step);
      const saidMs = data.until ? Date.parse(data.until) : Number.POSITIVE_INFINITY;
      check(!this.#waits.has(task), "waits", `${at} begins the time anew`);
      check(saidMs === untilMs && data.for === name, "waits", `${at} is not the wait of its step`);
      check(!this.#recorded.has(name ?? ""), "lost", `${at} waits for data that the run has`);
      this.#waits.set(task, { name, untilMs });
    }
    if (type === "task.completed") this.#checkResult(event, branch.step, at);
    if (type.startsWith("task.")) this.#waits.delete(task);
  }

  #seeData(event: Event<"run.sent">, at: string) {
    const { name, data, acceptedAt, command } = event.data;
    check(!this.#recorded.has(name), "waits", `${at} gives "${name}" a second value`);
    this.#recorded.set(name, event);
    const first = this.#accepted.get(name);
    const isFirst = first?.id === command && first.acceptedMs === Date.parse(acceptedAt);
    check(!first || (isFirst && isDeepStrictEqual(first.data, data)), "lost", `${at} is not what ${first?.id} sent`);
  }

  #checkResult({ task = "", at: time, data: { output } }: Event<"task.completed">, step: Step, at: string) {
    const wait = this.#waits.get(task);
    const name = (wait ? wait.name : nameOf(step)) ?? "";
    const recorded = this.#recorded.get(name)?.data;
    const acceptedMs = recorded ? Date.parse(recorded.acceptedAt) : this.#accepted.get(name)?.acceptedMs;
    const isInTime = acceptedMs !== undefined && (!wait || acceptedMs < wait.untilMs);
    if (output === null) {
      check(wait && wait.untilMs <= Date.parse(time), "waits", `${at} ends a wait early`);
      check(!isInTime, "lost", `${at} times out, though its data was accepted in time`);
    } else check(isInTime && isDeepStrictEqual(output, recorded?.data), "waits", `${at} has late or other data`);
  }
}
