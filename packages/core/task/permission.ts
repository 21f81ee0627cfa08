import type { JsonObject, Reply, Tool } from "../../../schemas/types.ts";
import { BY_FUNCTION } from "../../../schemas/upkeep.ts";
import { binds, itemOf } from "../ledger/binding.ts";
import { type Entry, lineOf } from "../ledger/entry.ts";
import type { Intent } from "../ledger/keys.ts";
import { asksBeforeRepeat, type Repeat, repeatOf } from "../ledger/repeats.ts";
import { repeatText } from "../ledger/wording.ts";
import { paragraphs } from "../prompts/notes.ts";
import type { RunState } from "../run/run-state.ts";
import type { Validate } from "../toolset/arguments.ts";
import type { ToolInvocation } from "../work.ts";
import { answer, type Calling } from "./calling.ts";
import type { Call } from "./context.ts";
import { approves, consult, denial, standingQuestion } from "./people.ts";
import type { Move } from "./rule.ts";
import type { Task } from "./task.ts";

/** A function is judged by the process that makes the call, which holds it if need be. */
export function fitsApproval({ approval }: Tool, args: JsonObject, validate: Validate): boolean {
  if (typeof approval !== "object" || approval.when === undefined) return !!approval;
  return approval.when !== BY_FUNCTION && validate(approval.when, args, "accept") === undefined;
}

function needsApproval({ state, task, call, env }: Calling, { tool, args }: Intent): boolean {
  if (call.held?.terms) return true;
  // Or a refused payment could be made in parts.
  return !!tool.approval && (fitsApproval(tool, args, env.validate) || state.decisions.wasDenied(task, tool.name));
}

/** Whom the call was put to, if a person has approved it. */
export function approvalOf({ context }: Task, call: Call, { approval }: Tool): ToolInvocation["approval"] {
  if (call.approvedSeq > 0) return { groups: typeof approval === "object" ? approval.groups : undefined };
  const asked = context.questions.findLast((each) => each.topic === "call" && each.call === call.id);
  return asked?.reply && approves(asked.reply) ? { groups: asked.groups } : undefined;
}

/** The reply that another item of its list got for it, or the wait for that. */
function replyForList(calling: Calling, intent: Intent, repeat: Repeat | undefined): Reply | "person" | undefined {
  const { state, task, call } = calling;
  const item = itemOf(task);
  const question = item?.parent && state.decisions.questionOf(item.parent, intent.tool.name);
  if (!item || !question || (question.usedBy.get(item) ?? call.id) !== call.id) return undefined;
  const { id, reply, earlier } = question;
  if (reply && approves(reply)) return repeat?.open.length === 0 ? reply : undefined;
  // What it was asked about may have been settled since, which does not take the person's word back.
  const isNew = state.ledger.underKey(intent.key).length === 0;
  if (!repeat && !(isNew && [...earlier].some((entry) => binds(entry, task)))) return undefined;
  if (!reply) return state.questions.has(id) ? "person" : undefined;
  return repeat?.open.some((entry) => !earlier.has(entry)) ? undefined : reply;
}

/** The asker's own come first. In a fork, another item may use the reply for a key that the parent lacks. */
function withOpenCallsOf(state: RunState, list: Task, tool: Tool, repeat: Repeat): Repeat {
  const open = new Set<Entry>(repeat.open);
  for (const entry of state.ledger.looseEnds.open(tool.name)) if (lineOf(entry.task).includes(list)) open.add(entry);
  return { ...repeat, open: [...open], isOfFork: state.context.fork !== undefined };
}

/** Goes on with a call once a person has allowed it, if it needs that: for its tool's sake, or because it may repeat another. */
export function withPermission(calling: Calling, intent: Intent, proceed: () => Move): Move {
  const { state, task, call } = calling;
  const { tool, args } = intent;
  if (call.approvedSeq > state.forkedSeq) return proceed();
  const decide = (reply: Reply): Move => (approves(reply) ? proceed() : answer(calling, "denied", denial(reply)));
  const asked = standingQuestion(state, task, "call", call.id);
  if (asked?.reply && !approves(asked.reply)) return decide(asked.reply);

  const repeat = repeatOf(calling, intent);
  // A person who has been asked gets their say, whatever has become of the earlier calls.
  const mayRepeat = repeat !== undefined || (!!asked?.mayRepeat && asksBeforeRepeat(calling, tool));
  const isAskedAlone = needsApproval(calling, intent);
  const shared = asked || isAskedAlone ? undefined : replyForList(calling, intent, repeat);
  if (shared) return shared === "person" ? shared : decide(shared);
  if (!mayRepeat && !isAskedAlone) return proceed();

  const list = isAskedAlone ? undefined : itemOf(task)?.parent;
  const shown = (): Repeat | undefined => (repeat && list ? withOpenCallsOf(state, list, tool, repeat) : repeat);
  const text = (): string => {
    const why = shown();
    const question = `May "${task.id}" run ${tool.name} with these arguments?\n${JSON.stringify(args, null, 2)}`;
    return paragraphs([question, why && repeatText(state, tool, why, list)]);
  };
  const asking = {
    topic: "call",
    call: call.id,
    tool: tool.name,
    terms: call.held?.terms,
    text,
    repeats: mayRepeat ? { earlier: () => shown()?.open ?? [], list } : undefined,
    // An approval has closed all that it showed.
    isOutdated: !!asked?.reply && !!repeat && (repeat.open.length > 0 || !asked.mayRepeat),
  } as const;
  return consult(state, task, asking, decide);
}
