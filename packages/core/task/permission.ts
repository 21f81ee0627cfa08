import type { JsonObject, Reply, Tool } from "../../../schemas/types.ts";
import { BY_FUNCTION, type ReplyTerms, termsIn } from "../../../schemas/upkeep.ts";
import type { Intent } from "../repeats/keys.ts";
import { asksBeforeRepeat, type Repeat, repeatOf } from "../repeats/repeats.ts";
import { forkText, listCalls, repeatText } from "../repeats/wording.ts";
import type { Call } from "../state/context.ts";
import { itemAround } from "../state/ledger/binding.ts";
import type { Calling, Move } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import { agentFor } from "../state/talk.ts";
import type { Task } from "../state/task.ts";
import type { ToolInvocation } from "../state/work.ts";
import { bullets, clip, paragraphs } from "../text.ts";
import type { Validate } from "../toolset/arguments.ts";
import { asksForNetwork, LOCAL_PORTS } from "../toolset/network.ts";
import { forWholeList, otherItems, replyForList } from "./list-question.ts";
import { approves, consult, denyCall, standingQuestion } from "./people.ts";

/** A function is judged by the process that makes the call, which holds it if need be. */
export function fitsApproval({ approval }: Tool, args: JsonObject, validate: Validate): boolean {
  if (typeof approval !== "object" || approval.when === undefined) return !!approval;
  return approval.when !== BY_FUNCTION && validate(approval.when, args, "accept") === undefined;
}

const WITH_NETWORK = "This one command would have the network, and could reach any host, this machine too.";

const needsNetwork = (state: Run, task: Task, { tool, args }: Intent): boolean =>
  !state.context.unconfined && asksForNetwork(state.teamOf(task), tool, args);

/** The terms of the approval that a call needs for its tool's sake, if it needs one. */
function approvalNeeded({ state, task, call, env }: Calling, intent: Intent): ReplyTerms | undefined {
  const { tool, args } = intent;
  if (call.held?.terms) return call.held.terms;
  // The user may have called it off, so it never goes ahead unasked.
  if (call.putBack) return termsIn(tool.approval);
  if (needsNetwork(state, task, intent)) return {};
  // Or a refused payment could be made in parts.
  const denied = state.decisions.denialFor(task, tool.name);
  if (denied?.terms) return denied.terms;
  return tool.approval && (denied || fitsApproval(tool, args, env.validate)) ? termsIn(tool.approval) : undefined;
}

/** Whom the call was put to, if a person has approved it. */
export function approvalOf({ context }: Task, call: Call, { approval }: Tool): ToolInvocation["approval"] {
  if (call.approvedSeq > 0) return { groups: termsIn(approval).groups };
  const asked = context.questions.findLast((each) => each.topic === "call" && each.call === call.id);
  return asked?.reply && approves(asked.reply) ? { groups: asked.groups } : undefined;
}

/** Without it, the question would look like one that has been answered already. */
function occasionOf({ takesBack, context: { again, isOnFoundFiles } }: Task): string | false {
  if (takesBack) return `It takes back this call, which stands if you deny:\n${listCalls([takesBack.line], "person")}`;
  if (isOnFoundFiles) return "It has failed, and is to be tried on a copy of the files as the run found them.";
  return again !== undefined && `It is done again, since files have changed:\n${again}`;
}

const QUOTED_CHARS = 1000;

function putBackText(state: Run, task: Task, tool: Tool, { since, reply }: NonNullable<Call["putBack"]>): string {
  const said = state.talk.all.filter((message) => (message.heardSeq ?? 0) > since && agentFor(state, message) === task);
  const quoted = (text: string): string => JSON.stringify(clip(text, QUOTED_CHARS));
  const lines = [...said.map(({ text }) => `The user: ${quoted(text)}`), `The agent: ${quoted(reply)}`];
  const later = state.ledger.madeWith(tool.name).filter(({ seq, outcome }) => seq > since && outcome !== "not_done");
  const made = later.map(({ line }) => line);
  return paragraphs([
    `This was asked before. Then the user wrote, and the agent did not ask again. Deny it if it has been called off.\n${bullets(lines)}`,
    made.length > 0 &&
      `The tool has been called since. Deny this call if one of these has taken its place.\n${listCalls(made, "person")}`,
  ]);
}

/** Goes on with a call once a person has allowed it, if it needs that: for its tool's sake, or because it may repeat another. */
export function withPermission(calling: Calling, intent: Intent, proceed: () => Move): Move {
  const { state, task, call } = calling;
  const { tool, args } = intent;
  if (call.approvedSeq > state.forkedSeq) return proceed();
  const decide = (reply: Reply): Move => (approves(reply) ? proceed() : denyCall(calling, reply));
  const asked = standingQuestion(state, task, "call", call.id);
  if (asked?.reply && !approves(asked.reply)) return decide(asked.reply);

  const repeat = repeatOf(calling, intent);
  // A person who has been asked gets their say, whatever has become of the earlier calls.
  const mayRepeat = repeat !== undefined || (!!asked?.mayRepeat && asksBeforeRepeat(calling, tool));
  const terms = approvalNeeded(calling, intent);
  const shared = asked || terms ? undefined : replyForList(calling, intent, repeat);
  if (shared) return shared === "person" ? shared : decide(shared);
  if (!mayRepeat && !terms) return proceed();

  // An approval is of exact arguments, so only a repeat is asked about for a whole list.
  const list = terms ? undefined : itemAround(task)?.parent;
  const shown = (): Repeat | undefined => (repeat && list ? forWholeList(state, list, intent, repeat) : repeat);
  const text = (): string => {
    const why = shown();
    const question = `May "${task.id}" run ${tool.name} with these arguments?\n${JSON.stringify(args, null, 2)}`;
    // Even a call that has a key of the parent's: its key may change before it starts, or another item use the reply.
    const ofFork = mayRepeat && forkText(state, tool.name);
    return paragraphs([
      question,
      needsNetwork(state, task, intent) && WITH_NETWORK,
      call.held?.token === LOCAL_PORTS && call.held.text,
      occasionOf(task),
      call.putBack && putBackText(state, task, tool, call.putBack),
      ofFork,
      why && repeatText(tool, why, list ? otherItems(state, task) : []),
    ]);
  };
  // An approval has closed all that it showed.
  const hasUnshown = repeat !== undefined && (repeat.open.length > 0 || !asked?.mayRepeat);
  const asking = {
    topic: "call",
    call: call.id,
    tool: tool.name,
    terms,
    text,
    repeats: mayRepeat ? { earlier: () => shown()?.open ?? [], list } : undefined,
    isOutdated: asked?.reply !== undefined && hasUnshown,
  } as const;
  return consult(state, task, asking, decide);
}
