import { holderOf } from "../../../packages/core/index.ts";
import { excerpt, quote } from "../../../packages/core/text.ts";
import type {
  CallersListOptions,
  ListOptions,
  ReadOptions,
  RunScope,
  ScopedFilter,
} from "../../../packages/hosting/run-service.ts";
import { unknownRun } from "../../../packages/runtime/index.ts";
import { ALL_TEAMS, type Caller, type Grant, type Right } from "../../../schemas/access.ts";
import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import {
  countAskedOf,
  fixedBy,
  isAsked,
  mayEverywhere,
  mayGiveRunTo,
  mayOnRun,
  mayStart,
  OPERATOR,
  type Ownership,
} from "../../../schemas/rights.ts";
import type { Command, Context, Event, Question, RunEntry, RunPage, Summary } from "../../../schemas/types.ts";
import type { Backend } from "../backend.ts";
import { forbidden } from "./forbidden.ts";
import type { Identity } from "./identify.ts";
import { contextToStart } from "./start-context.ts";

const NAME_CHARS = 100;

/** The runs that a grant reaches. */
function scopesOf(grant: Grant, sub: string | undefined): RunScope[] {
  const context = fixedBy(grant);
  if (!context) return [];
  return grant.teams.map((team) => ({
    ...(team !== ALL_TEAMS && { team }),
    ...(grant.own && { startedBy: sub }),
    context,
  }));
}

/** The runs that lie in both. */
function overlapOf(one: RunScope, other: RunScope): RunScope[] {
  const agrees = (mine: string | undefined, theirs: string | undefined): boolean =>
    mine === undefined || theirs === undefined || mine === theirs;
  const theirs = new Map(Object.entries(other.context ?? {}));
  const sharesContext = Object.entries(one.context ?? {}).every(([key, value]) => agrees(value, theirs.get(key)));
  if (!agrees(one.team, other.team) || !sharesContext) return [];
  return [{ ...one, ...other, context: { ...one.context, ...other.context } }];
}

const takenId = (run: string): ArtelError =>
  new ArtelError("conflict", `The id ${run} is taken.`, "Choose another id.");

/** The runs as one caller may reach them. One that they may not read answers as if it did not exist. */
export class Permit {
  readonly caller: Caller;
  readonly untilMs: number;
  readonly #runs: Backend["runs"];
  /** The run that this request has just been allowed to read. */
  #cleared: string | undefined;

  constructor(runs: Backend["runs"], { caller, untilMs }: Identity) {
    this.#runs = runs;
    this.caller = caller;
    this.untilMs = untilMs;
  }

  get isOperator(): boolean {
    return this.caller === OPERATOR;
  }

  async demand(right: Right, run: string): Promise<void> {
    if (mayEverywhere(this.caller, "read") && mayEverywhere(this.caller, right)) return;
    const entry = await this.#runs.entry(run);
    if (!this.#mayRead(entry)) throw unknownRun(run);
    if (!mayOnRun(this.caller, right, entry)) throw forbidden(this.caller, `"${right}" on run ${run}`);
    this.#cleared = run;
  }

  /** Returns the context that the run is to have. */
  demandStart(team: string, context: Context | undefined): Context | undefined {
    return contextToStart(this.caller, team, context);
  }

  /** For a run that is to go on with this team. */
  async demandTeam(run: string, team: string): Promise<void> {
    if (mayEverywhere(this.caller, "start")) return;
    const entry = await this.#runs.entry(run);
    if (entry.team === team || mayGiveRunTo(this.caller, team, entry.context)) return;
    const scope = mayStart(this.caller, team) ? ` with the context of run ${run}` : "";
    throw forbidden(this.caller, `"start" on the team ${quote(team)}${scope}`);
  }

  /** A fork that names no team has the one of its point, which its parent may since have left. */
  async demandFork(from: string, at: number, named: string | undefined): Promise<void> {
    if (this.isOperator) return;
    await this.demandTeam(from, named ?? (await this.#teamAt(from, at)));
  }

  /** For the id of a new run. The refusal is the same whatever the brief, so that nobody can try briefs out. */
  async demandId(run: string): Promise<void> {
    if (mayEverywhere(this.caller, "read")) return;
    const entry = await this.#runs.entry(run).catch((error) => {
      if (!hasCode(error, "not_found")) throw error;
    });
    if (entry && entry.startedBy !== this.caller.sub && !this.#mayRead(entry)) throw takenId(run);
  }

  /** Returns whether the chat has begun. Another person's takes the rights to read and steer it. */
  async demandChat(team: string, run: string): Promise<boolean> {
    const entry = await this.#entryOfChat(run);
    if (!entry || this.#isOwnChat(entry)) return entry !== undefined;
    if (!this.#mayRead(entry)) {
      this.demandStart(team, undefined);
      throw takenId(run);
    }
    for (const right of ["steer", "reply"] as const) await this.demand(right, run);
    return true;
  }

  /** Whether they may see the replies to all messages, or only to those of the chat. */
  async viewOfChat(team: string, run: string): Promise<"all" | "chat" | undefined> {
    const entry = await this.#entryOfChat(run);
    if (entry?.team !== team) return undefined;
    if (this.#mayRead(entry)) return "all";
    return this.#isOwnChat(entry) ? "chat" : undefined;
  }

  /** People's idempotency keys are their own, so two of them can choose the same. */
  ownKey(key: string): string {
    return this.isOperator ? key : `${this.caller.sub}\n${key}`;
  }

  async summary(run: string): Promise<Summary> {
    const summary = await this.#runs.summary(run).catch(async (error) => {
      // That a log is damaged is for its readers to know.
      if (!hasCode(error, "not_found")) await this.demand("read", run);
      throw error;
    });
    const holder = await this.#holderOf(summary);
    if (!this.#mayRead(holder)) throw unknownRun(run);
    return summary;
  }

  async list({ asksMe, ...options }: CallersListOptions): Promise<RunPage> {
    if (!asksMe) return this.#listWith("read", options);
    const memberOf = this.isOperator ? undefined : this.caller.groups;
    const page = await this.#listWith("reply", { ...options, asks: true, memberOf });
    // The index knows nothing of a reply that still waits for a worker.
    return { ...page, runs: page.runs.filter((entry) => countAskedOf(this.caller, entry) > 0) };
  }

  async #listWith(right: Right, options: ListOptions & ScopedFilter): Promise<RunPage> {
    if (mayEverywhere(this.caller, "read") && mayEverywhere(this.caller, right)) return this.#runs.list(options);
    const { sub, grants } = this.caller;
    const scopesWith = (needed: Right): RunScope[] =>
      grants.filter(({ may }) => may.includes(needed)).flatMap((grant) => scopesOf(grant, sub));
    const readable = scopesWith("read");
    const within =
      right === "read"
        ? readable
        : readable.flatMap((one) => scopesWith(right).flatMap((other) => overlapOf(one, other)));
    if (within.length === 0) return { runs: [] };
    const page = await this.#runs.list({ ...options, within });
    // The index knows nothing of a change of team that still waits for a worker.
    const isReadable = await Promise.all(page.runs.map(async (entry) => this.#mayRead(await this.#holderOf(entry))));
    return { ...page, runs: page.runs.filter((_, index) => isReadable[index]) };
  }

  async *events(run: string, options?: ReadOptions): AsyncGenerator<Event> {
    if (run !== this.#cleared) await this.demand("read", run);
    for await (const event of this.#runs.events(run, options)) {
      if (event.type === "run.team_changed") await this.demand("read", run);
      yield event;
    }
  }

  /** Sends the command in the caller's name. */
  async submit(command: Command): Promise<void> {
    if (this.isOperator) return this.#runs.submit(command);
    const { run } = command;
    const by = this.caller.sub;
    if (command.type === "start")
      return this.#runs.submit({ ...command, context: this.demandStart(command.team.name, command.context), by });
    await this.demand(command.type === "reply" || command.type === "send" ? "reply" : "steer", run);
    if (command.type === "resume" && command.team) await this.demandTeam(run, command.team.name);
    if (command.type !== "reply") return this.#runs.submit({ ...command, by });
    await this.#demandMember(run, command.question);
    const byName = excerpt(this.caller.name ?? "", NAME_CHARS) || undefined;
    await this.#runs.submit({ ...command, by, byName });
  }

  /** A grant on a child's team reaches no run that only calls on that team. */
  async #holderOf(run: Ownership & Pick<Summary, "id" | "parent">): Promise<Ownership> {
    return run.parent === undefined ? run : this.#runs.entry(holderOf(run.id) ?? run.id);
  }

  async #entryOfChat(run: string): Promise<RunEntry | undefined> {
    const isThere = await this.#runs.has(run);
    return isThere ? this.#runs.entry(run) : undefined;
  }

  /** It stays theirs only while they could still start it. */
  #isOwnChat({ team, startedBy, context }: Ownership): boolean {
    return startedBy === this.caller.sub && mayGiveRunTo(this.caller, team, context);
  }

  #mayRead(run: Ownership): boolean {
    return mayOnRun(this.caller, "read", run);
  }

  async #teamAt(run: string, at: number): Promise<string> {
    let team = "";
    for await (const event of this.#runs.events(run)) {
      if (event.type === "run.started" || event.type === "run.team_changed") team = event.data.team.name;
      if (event.seq >= at) break;
    }
    return team;
  }

  async #demandMember(run: string, id: string): Promise<void> {
    await this.#runs.catchUp(run);
    let question: Question | undefined;
    for await (const event of this.#runs.events(run))
      if (event.type === "person.asked" && event.data.id === id) question = event.data;
    // Ids can be guessed. A reply that is sent on ahead of its question might arrive just after it, unchecked.
    if (!question)
      throw new ArtelError(
        "not_found",
        `Run ${run} has no open question ${quote(id)}.`,
        "Its summary lists the open ones.",
      );
    if (!isAsked(this.caller, question)) throw forbidden(this.caller, `a member of ${question.groups?.join(" or ")}`);
  }
}
