import { hash } from "node:crypto";
import { inKeyOrder, own } from "../../schemas/json.ts";
import type { Event, EventData, Team } from "../../schemas/types.ts";
import {
  awaitedRequest,
  type Message,
  type ModelReply,
  type ModelRequest,
  mediaOf,
  RunState,
  textOf,
} from "../core/index.ts";
import { kept } from "../core/kept.ts";
import { reuseScope } from "../core/kinds/agent/reuse.ts";
import { withoutFolderNote } from "../core/prompts/surroundings.ts";
import type { Task } from "../core/state/task.ts";
import type { ModelWork } from "../core/state/work.ts";
import { timeAt } from "../core/task/backoff.ts";
import { withItsTeams } from "../core/team/child-teams.ts";
import type { PaidReply, Ports } from "./ports.ts";

// When two requests count as the same, for a role's `reuse` and for `eval --reuse`.

const CALL_ID = /call_[a-z\d]+_\d+_\d+/g;
const PLACE = /call_#(\d+)/g;
const DATE = / The run started on \S+ \(UTC\)\./;

interface Identity {
  readonly key: string;
  /** The ids of the calls that it mentions, in order. */
  readonly ids: readonly string[];
}

const gistOf = (message: Message): unknown[] => [
  message.role,
  withoutFolderNote(textOf(message)),
  mediaOf(message).map(({ media }) => media.id),
  message.role === "assistant" ? message.calls.map(({ id, name, arguments: args }) => [id, name, args]) : [],
];

/** Call ids differ from run to run, so each stands as the place of its first mention. `scope` keeps requests apart. */
export function identify(request: ModelRequest, scope: unknown = null): Identity {
  const { editedSeq: _, caching: __, tier: ___, system, messages, ...settings } = request;
  const places = new Map<string, number>();
  const whole = [JSON.stringify(scope, inKeyOrder), settings, system.replace(DATE, ""), messages.map(gistOf)];
  const text = JSON.stringify(whole).replace(CALL_ID, (id) => {
    if (!places.has(id)) places.set(id, places.size);
    return `call_#${places.get(id)}`;
  });
  return { key: hash("sha256", text), ids: [...places.keys()] };
}

function portable(
  { text, calls, finish, opaque, sources, usage }: EventData<"model.replied">,
  { ids }: Identity,
): PaidReply["reply"] {
  const placed = (id: string): string => (ids.includes(id) ? `call_#${ids.indexOf(id)}` : id);
  const made = calls.map((call) => ({ ...call, arguments: call.arguments.replace(CALL_ID, placed) }));
  return { text, calls: made, finish, opaque, sources, usage };
}

/** As the reply to a request of that identity. */
export function replyFrom({ calls, usage, ...reply }: PaidReply["reply"], { ids }: Identity): ModelReply {
  const { cost: _, saved: __, tier: ___, ...counts } = usage;
  const made = calls.map(({ name, arguments: args, opaque }) => ({
    name,
    arguments: args.replace(PLACE, (written, place) => ids[Number(place)] ?? written),
    opaque,
  }));
  return { kind: "reply", ...reply, calls: made, usage: counts };
}

interface Asked extends Identity {
  readonly task: Task;
  readonly team: string;
}

interface GivenReply extends Omit<PaidReply, "until"> {
  readonly team: string;
  readonly role: string;
  readonly wasReused: boolean;
}

/** A reviewer's rejection is not among these: the next run gets the same review, and mends the result again. */
const rejects = ({ type, data }: Event): boolean =>
  type === "task.failed" || (type === "task.sent_back" && data.by === undefined);

/** The replies in a log, but for the calls to which `scopeOf` gives no scope. */
export function repliesIn(events: readonly Event[], scopeOf: (state: RunState, task: Task) => unknown): GivenReply[] {
  const state = RunState.from(events.slice(0, 1));
  const asked = new Map<number, Asked>();
  const given = new Map<Task, GivenReply[]>();
  for (const event of events.slice(1)) {
    state.apply(event);
    const task = event.type === "model.requested" && state.tasks.get(event.task ?? "");
    const scope = task ? scopeOf(state, task.actsFor) : undefined;
    const request = task && scope !== undefined && awaitedRequest(state, task);
    if (request) asked.set(event.seq, { ...identify(request, scope), task, team: state.teamOf(task).name });
    const known = event.type === "model.replied" && asked.get(event.data.request);
    if (known) kept(given, known.task, (): GivenReply[] => []).push(givenReply(event, known));
    const reject = (reply: GivenReply): GivenReply => ({ ...reply, isRejected: true, at: event.at });
    const rejected = rejects(event) ? state.tasks.get(event.task ?? "") : undefined;
    for (const each of rejected ? [rejected, ...rejected.parts] : [])
      given.set(each, given.get(each)?.map(reject) ?? []);
  }
  return [...given.values()].flat();
}

const givenReply = ({ at, data }: Event<"model.replied">, asked: Asked): GivenReply => ({
  key: asked.key,
  at,
  team: asked.team,
  role: asked.task.actsFor.role ?? "",
  wasReused: data.usage.reused === true,
  reply: portable(data, asked),
});

/** For how long a role of the team with that name reuses replies, if it does. */
export type ReuseOf = (team: string, role: string) => number | undefined;

export const reuseIn =
  (whole: Team): ReuseOf =>
  (team, role) =>
    own(withItsTeams(whole).find(({ name }) => name === team)?.roles ?? {}, role)?.reuseMs;

/** What the roles with `reuse` were answered after an event. */
export function paidReplies(events: readonly Event[], afterSeq: number, reuseOf: ReuseOf): PaidReply[] {
  const scopeOf = (state: RunState, task: Task): unknown =>
    state.seq > afterSeq && reuseOf(state.teamOf(task).name, task.role ?? "") ? reuseScope(state, task) : undefined;
  // A reply that was reused does not become younger.
  const news = repliesIn(events, scopeOf).filter(({ wasReused, isRejected }) => isRejected || !wasReused);
  return news.map(({ team, role, wasReused: _, ...paid }) => ({
    ...paid,
    until: timeAt(Date.parse(paid.at) + (reuseOf(team, role) ?? 0)),
  }));
}

/** Keeps what the roles with `reuse` were answered since the run last completed, and which earlier replies were rejected. */
export async function keepForReuse({ replies, clock }: Ports, state: RunState, all: readonly Event[]): Promise<void> {
  const { phase, hasReusingRole, hasEverCompleted, context, forkedSeq, team } = state;
  if (!replies || !hasEverCompleted || context.trial || !hasReusingRole) return;
  const ends = all.filter(({ type }) => type === "run.completed");
  const keptSeq = ends.at(phase === "completed" ? -2 : -1)?.seq ?? 0;
  const fromSeq = all.slice(keptSeq).some(rejects) ? 0 : keptSeq;
  const paid = paidReplies(all, Math.max(fromSeq, forkedSeq), reuseIn(team));
  const sound = phase === "completed" ? paid : paid.filter(({ isRejected }) => isRejected);
  await replies.keepReplies(context.nonce, sound, timeAt(clock.now()));
}

/** A store that cannot be read costs only the saving. */
export async function reusedReply(
  { replies, paidReply, clock }: Ports,
  { run, request, reuse }: Pick<ModelWork, "run" | "request" | "reuse">,
): Promise<ModelReply | undefined> {
  if (!reuse || !replies) return paidReply?.({ run, request });
  const identity = identify(request, reuse.scope);
  const found = await replies.findReply(identity.key).catch(() => undefined);
  if (!found || found.isRejected || Date.parse(found.at) + reuse.maxAgeMs < clock.now()) return undefined;
  const reply = replyFrom(found.reply, identity);
  return { ...reply, usage: { inputTokens: 0, outputTokens: 0, ...reply.usage, reused: true } };
}
