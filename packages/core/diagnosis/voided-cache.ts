import type { Event, Finding, Team } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import type { Task } from "../state/task.ts";
import type { Detector } from "./detector.ts";

const LEAST_TOKENS = 2048;
/** The shortest life that a service gives an entry. */
const LIFE_MS = 5 * 60_000;

const CAUSES = {
  team: ["its team changed", "Change a team's instructions and tools between runs, where you can."],
  model: ["it went on with another model", 'Give the role more "patience" or "retries" before its "fallback".'],
  tools: ["its tools changed", "Name only those of the server's tools that it needs, and save scripts early."],
  compaction: ["its conversation was compacted", 'Raise "contextTokens" if its model has the room, or split the task.'],
  playbook: ["a finished playbook step was shortened", "Have fewer steps, or leave the long reading to the last."],
  idle: [
    "it was idle for longer than the entry lives",
    "Only a running process refreshes an entry, and only while that pays.",
  ],
  unknown: [
    "the service did not read what it had stored",
    "Check that no proxy changes the requests, or spreads them over accounts or regions.",
  ],
} as const;
type Cause = keyof typeof CAUSES;

/** An agent's last call, which the service is known to have cached. */
interface Cached {
  readonly seq: number;
  readonly tokens: number;
  readonly team: Team;
  readonly openedSeq: number;
  usedMs: number;
  cause?: Cause | undefined;
}

/** A service may drop an entry at any time, so one miss with no cause says nothing. Each miss has two seqs. */
const isTelling = ({ cause, seqs }: { cause: Cause; seqs: readonly number[] }): boolean =>
  cause !== "unknown" || seqs.length > 2;

function causeIn({ type, data }: Event): Cause | undefined {
  if (type === "task.equipped")
    return data.tools.length > 0 && (data.listsAllMcp || !data.folder) ? "tools" : undefined;
  if (type === "model.switched") return "model";
  if (type === "context.compacted") return "compaction";
  return type === "playbook.step_done" ? "playbook" : undefined;
}

export const voidedCache: Detector = (state) => {
  const latest = new Map<Task, Cached>();
  const losses = new Map<string, { task: Task; cause: Cause; tokens: number; seqs: number[] }>();

  function noteReply({ seq, at, data: { usage } }: Event<"model.replied">, task: Task): void {
    const { cachedInputTokens: read = 0, cacheWriteTokens: written = 0 } = usage;
    const { openedSeq } = task.context;
    const team = state.teamOf(task);
    const before = latest.get(task);
    const cause = before && (before.team === team ? (before.cause ?? "unknown") : "team");
    if (before && cause && before.openedSeq === openedSeq && !usage.reused && read < before.tokens / 2) {
      const loss = kept(losses, `${task.id} ${cause}`, () => ({ task, cause, tokens: 0, seqs: [] }));
      loss.tokens += usage.inputTokens - read;
      loss.seqs.push(before.seq, seq);
    }
    latest.delete(task);
    if (read + written >= LEAST_TOKENS)
      latest.set(task, { seq, tokens: read + written, team, openedSeq, usedMs: Date.parse(at) });
  }

  return {
    see(event, task) {
      const cached = latest.get(task);
      if (event.type === "model.replied") return noteReply(event, task);
      if (!cached) return;
      if (event.type === "cache.refreshed") cached.usedMs = Date.parse(event.at);
      const isLate = event.type === "model.requested" && Date.parse(event.at) > cached.usedMs + LIFE_MS;
      cached.cause ??= isLate ? "idle" : causeIn(event);
    },
    findings: () =>
      [...losses.values()].filter(isTelling).map(
        ({ task, cause, tokens, seqs }): Finding => ({
          kind: "voided_cache",
          task: task.id,
          seqs,
          text: `${task.id} paid in full for ${tokens} tokens, as ${CAUSES[cause][0]} and so its cache was lost.`,
          remedy: CAUSES[cause][1],
        }),
      ),
  };
};
