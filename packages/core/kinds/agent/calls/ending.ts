import type { Delivery } from "../../../../../schemas/types.ts";
import { requirementsNow } from "../../../prompts/requirements.ts";
import type { Calling, Move } from "../../../state/rule.ts";
import { reviewable, reviewedTasks } from "../../../state/under-review.ts";
import { answer, refuse } from "../../../task/calling.ts";
import { takeAsFollowUp } from "../../../task/follow-ups.ts";
import { fail } from "../../../task/stopping.ts";
import { handIn } from "../../../task/workspace.ts";
import { bullets, choices, quote } from "../../../text.ts";
import type { Agent } from "../context.ts";
import { awaitedNews, checkOutput, reject, unfinishedPlaybook } from "../delivery.ts";
import { leavesOutReport, ONLY_THE_RESULT, withStrayReport } from "../stray-report.ts";
import { undecided } from "../withdrawn.ts";
import { type Handler, hasUnseenFailure } from "./handler.ts";
import { resolveResult } from "./referring.ts";

export const rejectCall = (calling: Calling<Agent>, problem: string): Move =>
  reject(calling.task, problem, (text) => answer(calling, "invalid", text));

function end(calling: Calling<Agent>, delivery: Delivery | { readonly problem: string }): Move {
  const { state, task } = calling;
  const unfinished = unfinishedPlaybook(task);
  if (unfinished) return refuse(calling, unfinished);
  const withdrawn = undecided(state, task);
  if (withdrawn) return refuse(calling, `Not yet: your earlier call of ${withdrawn.name} has still to be decided.`);
  const news = awaitedNews(state, task);
  if (news)
    return news === "unread"
      ? refuse(calling, "Not yet: read what has come in for you, then end your task again.")
      : news;
  if (hasUnseenFailure(calling)) {
    return refuse(calling, "Not yet: another call of this turn did not succeed. Look at it, then end your task again.");
  }
  return "problem" in delivery
    ? rejectCall(calling, delivery.problem)
    : (takeAsFollowUp(state, task) ?? handIn(state, task, delivery));
}

export const finish: Handler<"finish"> = (calling, { result, assumptions = [] }) => {
  const role = calling.state.roleOf(calling.task);
  if (!role || result === undefined || (result === null && !role.output))
    return rejectCall(calling, 'finish needs a "result".');
  const referred = resolveResult(calling, result);
  // A child that has been sent back has no result just now.
  if (referred && "problem" in referred)
    return end(calling, { problem: `The result cannot be made: ${referred.problem}.` });
  const isProse = !referred && typeof result === "string" && !role.output;
  if (isProse && leavesOutReport(calling.task, result)) return refuse(calling, ONLY_THE_RESULT);
  const stated = assumptions.filter((text) => text.trim() !== "");
  return end(calling, {
    ...checkOutput(
      role,
      isProse ? withStrayReport(calling.task, result) : referred ? referred.value : result,
      calling.env.validate,
    ),
    ...(stated.length > 0 && { assumptions: stated }),
  });
};

export const giveUp: Handler<"give_up"> = ({ task }, { reason }) => fail(task, "gave_up", reason);

export const review: Handler<"review"> = (calling, { verdict, feedback: given, steps = [] }) => {
  if (verdict === "rework" && leavesOutReport(calling.task, given)) return refuse(calling, ONLY_THE_RESULT);
  const feedback = withStrayReport(calling.task, given);
  if (verdict === "accept") return end(calling, { output: feedback });
  const reviewed = calling.task.step.reviews ?? [];
  const known = reviewable(calling.task);
  const foreign = steps.find((id) => !known.has(id));
  if (foreign !== undefined)
    return rejectCall(calling, `You do not review ${quote(foreign)}. ${choices(foreign, [...known.keys()])}`);
  if (feedback.trim() === "") return rejectCall(calling, 'A rework needs "feedback" that says what to change.');
  const tasks = reviewedTasks(calling.task, steps.length > 0 ? steps : reviewed);
  return end(calling, { output: feedback, rework: { tasks, feedback, byPerson: false } });
};

export const verify: Handler<"verify"> = (calling, { checks }) => {
  const requirements = new Map(requirementsNow(calling.state, calling.task).map(({ id, text }) => [id, text]));
  const checked = new Set(checks.map(({ id }) => id));
  const missing = [...requirements.keys()].filter((id) => !checked.has(id));
  if (missing.length > 0 || checks.length !== requirements.size) {
    const fault = missing.length > 0 ? `Missing: ${missing.join(", ")}.` : "Some are unknown or repeated.";
    return rejectCall(calling, `Give exactly one check for each of R1 to R${requirements.size}. ${fault}`);
  }
  const unmet = checks
    .filter(({ met }) => !met)
    .map(({ id, evidence }) => `${id} (${requirements.get(id)}): ${evidence}`);
  const feedback = `These requirements are not met:\n${bullets(unmet)}`;
  const rework = { tasks: reviewedTasks(calling.task), feedback, byPerson: false };
  return end(calling, { output: checks, checks, ...(unmet.length > 0 && { rework }) });
};
