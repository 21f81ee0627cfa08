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

/** The replies that models gave in a log, but for the calls to which `scopeOf` gives no scope. */
export function* repliesIn(
  events: readonly Event[],
  scopeOf: (state: RunState, task: Task) => unknown,
): Generator<Omit<PaidReply, "until"> & { readonly team: string; readonly role: string }> {
  const state = RunState.from(events.slice(0, 1));
  const asked = new Map<number, Identity & { readonly team: string; readonly role: string }>();
  for (const event of events.slice(1)) {
    state.apply(event);
    const task = event.type === "model.requested" && state.tasks.get(event.task ?? "");
    const scope = task ? scopeOf(state, task) : undefined;
    const request = task && scope !== undefined && awaitedRequest(state, task);
    if (request) asked.set(event.seq, { ...identify(request, scope), ...playerOf(state, task) });
    const known = event.type === "model.replied" && !event.data.usage.reused && asked.get(event.data.request);
    if (!known) continue;
    const { key, team, role } = known;
    yield { key, team, role, at: event.at, reply: portable(event.data, known) };
  }
}

const playerOf = (state: RunState, task: Task): { team: string; role: string } => ({
  team: state.teamOf(task).name,
  role: task.actsFor.role ?? "",
});

/** For how long a role of the team with that name reuses replies, if it does. */
export type ReuseOf = (team: string, role: string) => number | undefined;

export const reuseIn =
  (whole: Team): ReuseOf =>
  (team, role) =>
    own(withItsTeams(whole).find(({ name }) => name === team)?.roles ?? {}, role)?.reuseMs;

/** What the roles with `reuse` were answered after an event. */
export function paidReplies(events: readonly Event[], afterSeq: number, reuseOf: ReuseOf): PaidReply[] {
  const scopeOf = (state: RunState, task: Task): unknown => {
    const { team, role } = playerOf(state, task);
    return state.seq > afterSeq && reuseOf(team, role) ? [team, state.context.labels ?? {}] : undefined;
  };
  return [...repliesIn(events, scopeOf)].map(({ team, role, ...paid }) => ({
    ...paid,
    until: timeAt(Date.parse(paid.at) + (reuseOf(team, role) ?? 0)),
  }));
}

/** Keeps what the roles with `reuse` were answered since the run last completed. */
export async function keepForReuse({ replies, clock }: Ports, state: RunState, all: readonly Event[]): Promise<void> {
  const { phase, hasReusingRole, context, forkedSeq, team } = state;
  if (!replies || phase !== "completed" || context.trial || !hasReusingRole) return;
  const ends = all.filter(({ type }) => type === "run.completed");
  const paid = paidReplies(all, Math.max(ends.at(-2)?.seq ?? 0, forkedSeq), reuseIn(team));
  await replies.keepReplies(context.nonce, paid, timeAt(clock.now()));
}

/** A store that cannot be read costs only the saving. */
export async function reusedReply(
  { replies, paidReply, clock }: Ports,
  { run, team, request, reuse }: Pick<ModelWork, "run" | "team" | "request" | "reuse">,
): Promise<ModelReply | undefined> {
  if (!reuse || !replies) return paidReply?.({ run, request });
  const identity = identify(request, [team.name, reuse.context ?? {}]);
  const found = await replies.findReply(identity.key).catch(() => undefined);
  if (!found || Date.parse(found.at) + reuse.maxAgeMs < clock.now()) return undefined;
  const reply = replyFrom(found.reply, identity);
  return { ...reply, usage: { inputTokens: 0, outputTokens: 0, ...reply.usage, reused: true } };
}
