import { ArtelError } from "../../../schemas/errors.ts";
import { type Draft, type Event, FORMAT_VERSION } from "../../../schemas/events.ts";
import { flawIn } from "../../../schemas/read-event.ts";
import type { Command, CommandOf } from "../../../schemas/types.ts";
import { checkOnBatches } from "../kinds/agent/batch.ts";
import { type Refreshed, recordRefresh } from "../kinds/agent/refresh.ts";
import { remembering } from "../remember.ts";
import type { Outcome } from "../state/outcomes.ts";
import type { RuleEnv } from "../state/rule.ts";
import type { Task } from "../state/task.ts";
import { expire } from "../state/wait.ts";
import { advance, recordOutcome, standInsFor } from "../task/advance.ts";
import { startCompensation } from "../task/compensating.ts";
import { applyVerdict, makeConsistent } from "../task/consistency.ts";
import { Agenda } from "./agenda.ts";
import { cancel } from "./commands/cancel.ts";
import { type Fork, fork } from "./commands/fork.ts";
import { notified } from "./commands/notified.ts";
import { reply } from "./commands/reply.ts";
import { resume, reviseRoot, withTeam } from "./commands/resume.ts";
import { rework } from "./commands/rework.ts";
import { say } from "./commands/say.ts";
import { send } from "./commands/send.ts";
import { assertSameBrief, briefOf, start } from "./commands/start.ts";
import { tell } from "./commands/tell.ts";
import { undo } from "./commands/undo.ts";
import { concludePlan, concludeRun } from "./conclusion.ts";
import { abandon, recover, suspend } from "./recovery.ts";
import { RunState } from "./run-state.ts";

/** `recover` is the first input of whoever takes a run over, and `suspend` the last. `wake` only has it settled. */
export type Input =
  | Command
  | Fork
  | Outcome
  | Refreshed
  | { readonly type: "recover" }
  | { readonly type: "wake" }
  | { readonly type: "suspend" }
  | { readonly type: "fault"; readonly cause: string };

/**
 * The events that one input causes directly. It changes nothing, so it also serves to try a command out.
 * @throws ArtelError if the input is a command that the run must refuse.
 */
export function decide(state: RunState, input: Input, env: RuleEnv): Draft[] {
  if ("effect" in input) return recordOutcome(state, input, env);
  if (input.type === "recover") return recover(state, env);
  if (input.type === "wake") return [];
  if (input.type === "refreshed") return recordRefresh(state, input);
  if (input.type === "suspend") return suspend(state);
  if (input.type === "fault") return abandon(state, input.cause);
  if (state.commands.has(input.id)) return [];
  switch (input.type) {
    case "start":
      assertSameBrief(state.id, briefOf(state), input);
      return [];
    case "reply":
      return withTeam(state, input.team, reply(state, input, env.acceptedMs ?? env.nowMs));
    case "expire":
      return expire(state, env);
    case "notified":
      return notified(state, input);
    case "cancel":
      return cancel(state, input);
    case "resume":
      return resume(state, input);
    case "rework":
      return rework(state, input);
    case "tell":
      return tell(state, input);
    case "say":
      return withTeam(state, input.team, say(state, input));
    case "send":
      return send(state, input, env);
    case "undo":
      return undo(state, input);
    case "fork":
      return fork(state, input, env);
  }
}

/** Far more than the largest plan can cause at once. It turns a fault in the rules into an error, not a hang. */
const MAX_EVENTS_PER_SETTLING = 200_000;

const instants = remembering<object, string>();

/** A busy process decides many things in one millisecond. */
const instantOf = (ms: number): string => instants(instants, [ms], () => new Date(ms).toISOString());

function stamp(run: string, seq: number, at: string, draft: Draft, by: string | undefined): Event {
  const v = FORMAT_VERSION;
  return by === undefined ? { v, run, seq, at, ...draft } : { v, run, seq, at, by, ...draft };
}

const unfitCommand = (flaw: string): ArtelError =>
  new ArtelError("invalid_request", `The command cannot be recorded: ${flaw}.`, "Correct that value, and try again.");

export function firstEvent(command: CommandOf<"start">, { nowMs, random }: RuleEnv): Event {
  const event = stamp(command.run, 1, instantOf(nowMs), start(command, random), command.by);
  const flaw = flawIn([event]);
  if (flaw) throw unfitCommand(flaw);
  return event;
}

/** Takes items off `pending` until `rule` has something to say about one. */
function firstMove<Item>(
  pending: Set<Item>,
  rule: (item: Item) => readonly Draft[] | undefined,
): readonly Draft[] | undefined {
  for (const item of pending) {
    const drafts = rule(item);
    if (drafts) return drafts;
    pending.delete(item);
  }
  return undefined;
}

/**
 * Decides for one run, and applies each event at once so that the next rule sees it. The actors thus run ahead of the
 * log: the caller must make the events durable before it acts on the state, and drop the state if it cannot.
 */
export class Decider {
  readonly state: RunState;
  /** Whether the last settling stopped early. */
  isPaused = false;
  readonly #agenda: Agenda;
  #mayNeedRevision = true;

  /** A state that it is given becomes its own. */
  constructor(past: Iterable<Event> | RunState) {
    this.state = past instanceof RunState ? past : RunState.from(past);
    this.#agenda = new Agenda(this.state);
    this.#agenda.addEverything();
  }

  /** Records an input, and starts nothing. */
  accept(input: Input, env: RuleEnv): Event[] {
    const by = "by" in input ? input.by : undefined;
    const events = this.#take(this.#eventsOf(input, env, by));
    // Where commands wait in line, settling cannot tell that a question is overdue.
    if (input.type === "resume") events.push(...this.#apply(expire(this.state, env), env));
    // No process may be there to settle the run, and until then it would show stale results as current.
    const isRework = events.some(({ type }) => type === "task.sent_back");
    return isRework ? events.concat(this.#follow(() => this.#correction(), env, by)) : events;
  }

  /**
   * Follows the rules until none has anything more to say. Once `isOverdue` it stops early, at a point where nothing is
   * stale and the run is plainly at work, and is then to be called again.
   */
  settle(env: RuleEnv, isOverdue: () => boolean = () => false): Event[] {
    const from = this.state.seq;
    // A task that has only just asked a person still counts as busy, though it is about to wait.
    const isAtWork = (): boolean => [...this.state.busy].some(({ questions }) => questions.size === 0);
    const mustPause = (): boolean => this.state.seq > from && isOverdue() && isAtWork();
    this.isPaused = false;
    this.#agenda.addDue(env.nowMs);
    return this.#follow(() => this.#next(env, mustPause), env);
  }

  #follow(next: () => readonly Draft[] | undefined, env: RuleEnv, by?: string): Event[] {
    const events: Event[] = [];
    for (let drafts = next(); drafts; drafts = next()) {
      events.push(...this.#apply(drafts, env, by));
      if (events.length > MAX_EVENTS_PER_SETTLING) throw new Error(`The rules do not settle on run ${this.state.id}.`);
    }
    return events;
  }

  /** The order matters: nothing moves forward while anything is stale, and nothing ends while it can move. */
  #next(env: RuleEnv, mustPause: () => boolean): readonly Draft[] | undefined {
    const { state } = this;
    const { toAdvance, plans } = this.#agenda;
    if (state.hasEnded || state.isDormant) return undefined;
    const correction = this.#correction();
    if (correction) return correction;
    this.isPaused = state.phase === "running" && mustPause();
    if (this.isPaused) return undefined;
    const advanceIfFree = (task: Task): readonly Draft[] | undefined =>
      state.mayMove(task) ? advance(state, task, env) : undefined;
    return (
      (env.startsNothing
        ? undefined
        : (startCompensation(state) ?? firstMove(toAdvance, advanceIfFree) ?? checkOnBatches(state, env))) ??
      firstMove(plans, (plan) => concludePlan(state, plan)) ??
      concludeRun(state)
    );
  }

  #correction(): readonly Draft[] | undefined {
    const { state } = this;
    return (
      (state.phase === "running" ? (applyVerdict(state) ?? this.#revision()) : undefined) ??
      firstMove(this.#agenda.toCheck, (task) => makeConsistent(state, task))
    );
  }

  #revision(): Draft[] | undefined {
    if (!this.#mayNeedRevision) return undefined;
    this.#mayNeedRevision = false;
    return reviseRoot(this.state);
  }

  /** An input that would make an event that replay refuses is itself refused or, if it is an outcome, replaced. */
  #eventsOf(input: Input, env: RuleEnv, by: string | undefined): Event[] {
    const events = this.#stamp(decide(this.state, input, env), env, by);
    const flaw = flawIn(events);
    if (!flaw) return events;
    if ("id" in input) throw unfitCommand(flaw);
    for (const standIn of "effect" in input ? standInsFor(this.state, input, flaw) : []) {
      const others = this.#stamp(decide(this.state, standIn, env), env, by);
      if (!flawIn(others)) return others;
    }
    throw new Error(flaw);
  }

  #apply(drafts: readonly Draft[], env: RuleEnv, by?: string): Event[] {
    const events = this.#stamp(drafts, env, by);
    const flaw = flawIn(events);
    if (flaw) throw new Error(flaw);
    return this.#take(events);
  }

  #stamp(drafts: readonly Draft[], { nowMs }: RuleEnv, by: string | undefined): Event[] {
    const { id, seq } = this.state;
    const at = instantOf(nowMs);
    return drafts.map((draft, index) => stamp(id, seq + 1 + index, at, draft, by));
  }

  #take(events: Event[]): Event[] {
    for (const event of events) {
      this.state.apply(event);
      this.#agenda.addAffectedBy(event);
      this.#mayNeedRevision ||= event.type === "run.team_changed";
    }
    return events;
  }
}
