import type { Finding } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import type { Task } from "../state/task.ts";
import { shortList } from "../text.ts";
import { servesSideTurns as onlyFetches } from "../toolset/builtins.ts";
import type { Detector } from "./detector.ts";
import { type EndedCall, hasEffect, showCall } from "./ended-call.ts";

interface Conversation {
  readonly task: Task;
  /** By what was asked, the latest call. */
  readonly fetched: Map<string, EndedCall>;
  compaction: { readonly seq: number; readonly through: number } | undefined;
  actedSeq: number;
  readonly again: EndedCall[];
  readonly seqs: number[];
}

function noteCall(conversation: Conversation, call: EndedCall): void {
  if (hasEffect(call)) conversation.actedSeq = call.seq;
  const isBuiltinFetch = onlyFetches(call.name);
  if (call.status !== "ok" || !(isBuiltinFetch || call.effect === "none")) return;
  const { fetched, compaction, actedSeq } = conversation;
  const before = fetched.get(call.asked);
  fetched.set(call.asked, call);
  if (!before || !compaction || before.seq > compaction.through || before.got !== call.got) return;
  // One of the team's own tools may be a test, which is rightly run again after a change.
  if (!isBuiltinFetch && actedSeq > before.seq) return;
  conversation.again.push(call);
  conversation.seqs.push(before.seq, compaction.seq, call.seq);
}

const findingOf = ({ task, again, seqs }: Conversation): Finding => ({
  kind: "lost_context",
  task: task.id,
  seqs,
  text: `${task.id} fetched again, unchanged, what compaction had dropped: ${shortList(again.map(showCall))}`,
  remedy: `Raise "contextTokens" for the role "${task.role}" if its model has the room, or split the task so that each part reads less.`,
});

export const lostContext: Detector = () => {
  /** By the seq that began each. An invalidated task starts afresh, and has to read again. */
  const conversations = new Map<number, Conversation>();
  const of = (task: Task): Conversation =>
    kept(conversations, task.context.openedSeq || task.context.startedSeq, () => ({
      task,
      fetched: new Map(),
      compaction: undefined,
      actedSeq: 0,
      again: [],
      seqs: [],
    }));
  return {
    see(event, task, call) {
      if (event.type === "context.compacted") of(task).compaction = { seq: event.seq, through: event.data.through };
      // Others may have worked on the files since its last attempt, so another look is due.
      if (event.type === "task.sent_back") of(task).fetched.clear();
      if (call && task.role !== undefined) noteCall(of(task), call);
    },
    findings: () => [...conversations.values()].filter(({ again }) => again.length > 0).map(findingOf),
  };
};
