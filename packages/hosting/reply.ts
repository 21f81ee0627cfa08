import { ArtelError } from "../../schemas/errors.ts";
import { hasEnded } from "../../schemas/summary.ts";
import type { Event, Team } from "../../schemas/types.ts";
import {
  latestMessageSeq,
  questionToPerson,
  Reply,
  type ReplyEnding,
  type ReplySoFar,
  replyingStep,
} from "../core/projections/reply.ts";
import { nameOf } from "../core/state/command-ids.ts";
import { quote } from "../core/text.ts";
import { unknownRun } from "../runtime/index.ts";
import type { Listeners } from "./listeners.ts";
import type { RunViews } from "./run-views.ts";
import type { Store } from "./store.ts";

export interface ReplyOptions {
  /** The name of the command that brought the message. By default the message is the latest. */
  readonly command?: string | undefined;
  /** Which messages count for being the latest, by the ids of their commands. By default all do. */
  readonly counts?: ((command: string) => boolean) | undefined;
  readonly signal?: AbortSignal | undefined;
}

interface Source {
  readonly store: Store;
  readonly views: RunViews;
  /** They are woken when the runs are closed. */
  readonly followers: Listeners;
  isClosed(): boolean;
}

export function agentOf(team: Team): string {
  const agent = replyingStep(team);
  if (agent !== undefined) return agent;
  const problem = `The result of team ${quote(team.name)} comes from no single agent that could reply.`;
  throw new ArtelError("invalid_request", problem, 'Give it a "lead", or name an agent\'s step as its "result".');
}

/** A message that still waits for a worker is later than any in the log. */
function waitingMessage(views: RunViews, run: string, counts: (command: string) => boolean): string | undefined {
  const stored = views.stored(run);
  const asked = stored && questionToPerson(stored)?.id;
  const found = views.pending(run).findLast(({ command }) => {
    if (command.type === "reply") return command.question === asked;
    return command.type === "start"
      ? !stored
      : command.type === "say" && command.to === undefined && counts(command.id);
  });
  return found && nameOf(found.command.id);
}

const commandOf = ({ data }: Event): string | undefined =>
  "command" in data && data.command !== undefined ? nameOf(data.command) : undefined;

/** Reads one reply from a run's log, a little more each time. */
class ReplyReader {
  id: string | undefined;
  readonly #source: Source;
  readonly #run: string;
  readonly agent: string;
  readonly #birth: string | undefined;
  nonce: string | undefined;
  reply: Reply | undefined;
  ending: ReplyEnding | undefined;
  #seq: number;

  constructor(source: Source, run: string, { command, counts = () => true }: ReplyOptions) {
    const { store, views } = source;
    const stored = views.stored(run);
    this.#source = source;
    this.#run = run;
    this.nonce = stored?.context.nonce;
    this.#birth = store.find(run)?.birth;
    this.agent = agentOf((stored ?? views.known(run)).team);
    this.id = command ?? waitingMessage(views, run, counts);
    const seq = this.id === undefined ? stored && latestMessageSeq(stored, counts) : stored?.commands.seqOf(this.id);
    this.#seq = seq === undefined ? (stored?.seq ?? 0) : seq - 1;
  }

  readOn(): void {
    const { store, views } = this.#source;
    const { entry, birth } = store.find(this.#run) ?? {};
    if (this.#birth !== undefined && birth !== this.#birth) throw unknownRun(this.#run);
    for (const event of entry && entry.seq > this.#seq ? store.read(this.#run, this.#seq) : []) {
      this.#take(event);
      if (this.reply?.ending(undefined) === "replied") break;
    }
    const isSettled = views.pending(this.#run).length === 0 && (entry?.seq ?? 0) === this.#seq;
    const isAtWork = !isSettled || (entry?.status === "running" && !entry.dormant);
    const status = isAtWork ? undefined : entry && hasEnded(entry.status) ? "ended" : "waiting";
    const question = status === "waiting" ? questionToPerson(views.known(this.#run)) : undefined;
    if (question) this.reply?.endWith(question);
    // With no reply, the run has refused the message after all.
    this.ending = this.reply ? this.reply.ending(status) : status && "failed";
  }

  #take(event: Event): void {
    this.#seq = event.seq;
    if (event.type === "run.started" || event.type === "run.forked") this.nonce = event.data.nonce;
    if (this.reply) this.reply.apply(event);
    else if (this.id === undefined || this.id === commandOf(event)) {
      this.id ??= commandOf(event) ?? String(event.seq);
      this.reply = new Reply(this.agent, event);
    }
  }
}

/** Yields at once, and then at each change. It stops short of the ending if `signal` aborts or the runs are closed. */
export async function* followReply(
  source: Source,
  run: string,
  options: ReplyOptions,
): AsyncGenerator<ReplySoFar, void> {
  const { signal } = options;
  const { store, followers, isClosed } = source;
  const reader = new ReplyReader(source, run, options);
  let hasNewEvents = true;
  const stopWatching = store.watch(run, () => {
    hasNewEvents = true;
    followers.tell(run);
  });
  const stopListening = store.signals.add(run, () => followers.tell(run));
  try {
    for (let shown: string | undefined; !signal?.aborted && !isClosed(); ) {
      if (hasNewEvents) reader.readOn();
      hasNewEvents = false;
      const { id = "", nonce, agent, reply, ending } = reader;
      const text = reply?.textWith(ending ? "" : store.signals.draftOf(nonce, agent, reply.request)) ?? "";
      if (text === shown && !ending) await followers.next(run, signal);
      else yield { id, text, ending };
      if (ending) return;
      shown = text;
    }
  } finally {
    stopWatching();
    stopListening();
  }
}
