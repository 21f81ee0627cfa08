import { ArtelError } from "../../schemas/errors.ts";
import { inKeyOrder } from "../../schemas/json.ts";
import type { Command, Team } from "../../schemas/types.ts";
import type { RunState } from "../core/index.ts";
import { type Briefed, briefOf, identityOf } from "../core/run/commands/start.ts";
import { overBudgetUntilMs, shareOf, type Tenanted, tenantOf } from "../core/state/tenant.ts";
import { quote } from "../core/text.ts";
import type { Clock } from "../runtime/index.ts";
import { EarlierReplies, type FindReplies } from "./earlier-replies.ts";
import { isSameButForNumbering } from "./placeholders.ts";
import { type FindRedact, type Redact, redactBrief, redactionOf, redactJson, withWords, wordsOf } from "./redaction.ts";
import { assertValid } from "./refusals.ts";
import type { Store } from "./store.ts";

/** The teams as this process has them now, which may be newer than what a run has recorded. */
export interface OwnTeams {
  team(recorded: Team): Team | undefined | Promise<Team | undefined>;
  readonly redact: FindRedact;
}

export class OverBudget extends ArtelError {
  readonly untilMs: number;

  constructor(tenant: string, untilMs: number) {
    const remedy = `Nothing was changed. Try again from ${new Date(untilMs).toISOString()} on.`;
    super("over_budget", `The tenant ${quote(tenant)} has spent its budget for now.`, remedy);
    this.untilMs = untilMs;
  }
}

/** An approval lets work go on that has been begun, and so is no message. */
const isMessage = (command: Command, { questions }: RunState): boolean =>
  command.type === "reply"
    ? questions.get(command.question)?.topic === "question"
    : command.type === "say" || command.type === "tell";

const repeatsBrief = (recorded: Briefed, given: Briefed, redact: Redact): boolean =>
  isSameButForNumbering(identityOf(recorded), () => identityOf({ ...given, ...redactBrief(given, redact) }));

/** The words that the run has recorded, if this is its start or its data once more. The core compares those exactly. */
function wordsRepeatedBy(given: Command, state: RunState, redact: Redact): object | undefined {
  if (given.type === "start") {
    const { request, constraints, attachments } = state.context;
    return repeatsBrief(briefOf(state), given, redact) ? { request, constraints, attachments } : undefined;
  }
  if (given.type !== "send") return undefined;
  const earlier = state.sent.get(given.name);
  const redacted = (): string => JSON.stringify(redactJson(given.data, redact), inKeyOrder);
  const isRepeat = earlier && isSameButForNumbering(JSON.stringify(earlier.data, inKeyOrder), redacted);
  return isRepeat ? { data: earlier.data } : undefined;
}

/** What a team asks of a command before it is recorded, or sent anywhere. */
export class Intake {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #teams: OwnTeams | undefined;
  readonly #earlier: EarlierReplies;

  constructor(store: Store, clock: Clock, teams: OwnTeams | undefined, replies: FindReplies) {
    this.#earlier = new EarlierReplies(store, replies);
    this.#store = store;
    this.#clock = clock;
    this.#teams = teams;
  }

  /** `state` is asked for only if the command has words. */
  async redacted<Given extends Command>(given: Given, state: () => Promise<RunState>): Promise<Given> {
    const words = wordsOf(given);
    if (!words) return given;
    const brought = "team" in given && given.team ? [given.team] : [];
    // A message that brings an older team must not get past the function of the run's.
    const teams = given.type === "start" ? brought : [(await state()).team, ...brought];
    const redact = redactionOf(this.#teams?.redact, ...teams);
    if (!redact) return given;
    const command = withWords(given, () => words(redact));
    assertValid(command);
    const mayRepeat = given.type === "send" || (given.type === "start" && this.#store.find(given.run));
    return mayRepeat ? { ...command, ...wordsRepeatedBy(given, await state(), redact) } : command;
  }

  /** Undefined if the team redacts nothing. */
  redactionFor(team: Team): Redact | undefined {
    return redactionOf(this.#teams?.redact, team);
  }

  /** As a run of that team would record it, or has. */
  briefFor(team: Team, brief: Briefed, recorded: Briefed): Briefed {
    const redact = this.redactionFor(team);
    if (!redact) return brief;
    return repeatsBrief(recorded, brief, redact) ? recorded : { ...brief, ...redactBrief(brief, redact) };
  }

  /** Refuses what is over its tenant's budget. Only what is new is, so that a repeat gets the answer of the first time. */
  async admit(command: Command, state: RunState | undefined): Promise<void> {
    if (command.type === "start" && !state) {
      this.#refuseSpent({ team: command.team, labels: command.context });
      await this.#earlier.keepFor(command, this.#clock.now());
    }
    if (!state?.team.tenant || !isMessage(command, state) || state.commands.has(command.id)) return;
    // A budget that has been raised holds for the runs that began before, too.
    const team = (await this.#teams?.team(state.team)) ?? state.team;
    this.#refuseSpent({ team, labels: state.labels });
  }

  #refuseSpent(run: Tenanted): void {
    const share = run.team.tenant?.per === undefined ? undefined : shareOf(run);
    const untilMs = share && overBudgetUntilMs(run.team, this.#store.outlayOf(share.name), this.#clock.now());
    if (untilMs) throw new OverBudget(tenantOf(run) ?? "", untilMs);
  }
}
