import { CAPS } from "../../../../schemas/caps.ts";
import type { Draft } from "../../../../schemas/events.ts";
import type { Role, WaitReason } from "../../../../schemas/types.ts";
import type { Effect } from "../../state/effect.ts";
import { effectId } from "../../state/effect.ts";
import type { Move, RuleEnv } from "../../state/rule.ts";
import { event, note } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Work } from "../../state/work.ts";
import { followUpIfChanged } from "../../task/follow-ups.ts";
import { sentTo } from "../../task/queues.ts";
import { handIn, lacksWorkspace } from "../../task/workspace.ts";
import { endsTask, waitsForOthers } from "../../toolset/builtins.ts";
import { findTool } from "../../toolset/look-up.ts";
import {
  allowance,
  checkInput,
  checkTurns,
  endPreparation,
  fetchEquipment,
  leadThroughPlaybook,
} from "./before-turn.ts";
import { carryOut } from "./calls/carry-out.ts";
import { makeRoom } from "./compaction.ts";
import type { Agent } from "./context.ts";
import { awaitedNews, checkOutput, hear, passOnNews, unfinishedPlaybook } from "./delivery.ts";
import { failForRefusal, sendBack, submitApproach, withText } from "./judge.ts";
import { replyToMessage, showMessage } from "./messages.ts";
import { recordModelOutcome } from "./model-outcome.ts";
import { goAround, toleranceOf } from "./outage.ts";
import { checkProgress } from "./progress.ts";
import { modelRequest } from "./prompt/request.ts";
import { reuseFor } from "./reuse.ts";
import { endingTool, owesApproach } from "./rights.ts";
import { leavesOutReport, ONLY_THE_RESULT, withStrayReport } from "./stray-report.ts";
import { putBack, putBackAfterEnding } from "./withdrawn.ts";

// One turn of an agent, in order: it gets ready, calls its model, and then acts on the reply or hands it in.

const UNSENT = "The call was not sent: the budget ran out while it queued.";

/** The wait that a task reports when its calls wait for different things. */
const WAIT_ORDER: readonly WaitReason[] = ["workspace", "person", "checks", "children", "answer"];

/** Between turns: the first of these that has anything to say is what happens next. */
export function beginTurn(state: Run, task: Agent, role: Role, env: RuleEnv): Move {
  return (
    task.kind.checkRight?.(state, task) ??
    checkInput(state, task, role, env) ??
    fetchEquipment(state, task, role, env) ??
    hear(state, task) ??
    followUpIfChanged(state, task) ??
    showMessage(state, task) ??
    putBackAfterEnding(state, task) ??
    passOnNews(state, task) ??
    checkProgress(task, role) ??
    checkTurns(task, role) ??
    leadThroughPlaybook(task, role) ??
    endPreparation(task, role) ??
    callModel(state, task, role, env)
  );
}

/** The budget comes before the workspace, which a task lets go of while it waits. */
export function callModel(state: Run, task: Agent, role: Role, env: RuleEnv): Move {
  const allowed = allowance(state, task, role);
  if (!allowed) return "budget";
  if (task.isAnswering) return undefined;
  if (lacksWorkspace(state, task)) return "workspace";
  const request = { model: role.model, ...allowed, ...sentTo(state, task, env) };
  const compaction = task.kind.keepsOwnContext ? undefined : makeRoom(state, task, role, request);
  // Another agent waits for an answer, so that is not left to a batch.
  const inBatch = role.tier === "batch" && task.actsFor === task;
  return compaction ?? [event("model.requested", task, inBatch ? { ...request, inBatch } : request)];
}

/** The call that is then in flight, and what each of its outcomes means. */
export function modelCall(state: Run, task: Agent): Effect[] {
  const role = state.roleOf(task);
  if (!role) return [];
  const { timeoutMs, stallMs } = role;
  const seq = task.context.enteredSeq;
  const work = (env: Pick<RuleEnv, "isService">): Work => {
    const request = modelRequest(state, task, role);
    const tolerance = toleranceOf(state, task, role, env);
    return {
      type: "model",
      tolerance,
      run: state.id,
      nonce: state.context.nonce,
      task: task.id,
      seq,
      team: state.teamOf(task),
      request,
      timeoutMs,
      stallMs,
      reuse: reuseFor(state, task, role),
    };
  };
  const isSummary = task.context.summaryOf !== undefined;
  const failed = (message: string, env: RuleEnv): Draft[] =>
    recordModelOutcome(state, task, role, { kind: "transient", message }, env);
  const on: Effect["on"] = {
    model: ({ result }, env) => recordModelOutcome(state, task, role, result, env),
    away: (away, env) => (isSummary ? failed(away.reason, env) : goAround(state, task, role, away, env)),
    undelivered: ({ reason }, env) => failed(reason, env),
    unsent: () => [event("model.failed", task, { request: seq, kind: "transient", message: UNSENT })],
  };
  const { queue: name } = task.context;
  const queue = name === undefined ? undefined : { name, timeoutMs };
  return [{ ...effectId(task, "model"), queue, isHarmless: !queue, work, on }];
}

/**
 * A reply with calls. Those that only read, delegate or ask run side by side. One with an effect waits for the
 * tools before it and holds back all after it, so that a reply which writes and then reads gets what it wrote.
 * A call that ends the task goes last.
 */
export function dispatch(state: Run, task: Agent, env: RuleEnv): Move {
  const { reply } = task.context;
  // The service's safeguards stopped the reply, and its calls with it.
  if (reply?.finish === "refusal") return failForRefusal(task, reply.text);
  const offered = task.kind.offers(state, task);
  const open = task.context.calls.filter((call) => !call.result);
  const others = open.filter((call) => !endsTask(call.name));
  const waits = new Set<WaitReason>();
  const running = open.filter((call) => call.running).length;
  let isToolOpen = false;
  for (const call of others.length > 0 ? others : open.slice(0, 1)) {
    const tool = findTool(offered, call.name);
    const hasEffect = (call.running?.effect ?? tool?.effect ?? "none") !== "none" || call.name === "step_done";
    if ((hasEffect && isToolOpen) || (!call.running && running >= CAPS.callsAtOnce)) break;
    const move = call.running ? undefined : carryOut({ state, task, call, env }, tool, offered);
    if (typeof move === "object") return move;
    if (move) waits.add(move);
    if (hasEffect) break;
    isToolOpen ||= !waitsForOthers(call.name);
  }
  return running > 0 ? undefined : WAIT_ORDER.find((reason) => waits.has(reason));
}

/** A reply that is only text. What a person has said meanwhile comes before its result. */
export const judgeReply = (state: Run, task: Agent, role: Role, env: RuleEnv): Move =>
  withText(
    state,
    task,
    (text) => hear(state, task) ?? putBack(state, task, text) ?? judgeResult(state, task, role, text, env),
  );

function judgeResult(state: Run, task: Agent, role: Role, text: string, { validate }: RuleEnv): Move {
  if (owesApproach(task, role)) return submitApproach(state, task, text);

  const news = awaitedNews(state, task);
  const answered = news ? undefined : replyToMessage(state, task, text);
  if (answered) return answered;
  const unfinished = unfinishedPlaybook(task);
  if (unfinished) return [note(task, "playbook", unfinished)];
  if (news) return news === "unread" ? passOnNews(state, task) : news;
  if (task.step.reviews?.length) {
    return sendBack(task, `Text is no verdict. Call ${endingTool(task)} to end your task.`);
  }
  if (!role.output && leavesOutReport(task, text)) return [note(task, "report", ONLY_THE_RESULT)];
  const checked = checkOutput(role, role.output ? text : withStrayReport(task, text), validate);
  return "problem" in checked ? sendBack(task, checked.problem) : handIn(state, task, checked);
}
