import { own } from "../../../schemas/json.ts";
import type { Draft } from "../../../schemas/types.ts";
import type { ToolOutcome } from "../state/outcomes.ts";
import { DEFAULT_TIMEOUT_MS, placeOf, teamsThatSetUp } from "../state/place.ts";
import { event } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { standInFor } from "../state/trial.ts";
import type { ToolInvocation } from "../state/work.ts";
import { asText, clip } from "../text.ts";
import { askPerson } from "./people.ts";
import { fail } from "./stopping.ts";

const KEPT_CHARS = 30_000;
const ERROR_CHARS = 4000;

/** The calls of `setup`, in their order. */
export function setupInvocations(state: Run, task: Task): ToolInvocation[] {
  const { nonce, unconfined } = state.context;
  return teamsThatSetUp(state).flatMap((team) => {
    const tool = own(team.tools, team.setup ?? "");
    if (!tool) return [];
    return {
      ...placeOf(state, task),
      team,
      tool,
      args: {},
      standIn: standInFor({ state, task }, tool, {}),
      idempotencyKey: `${nonce}-setup-${task.context.lease}${team.parent ? `-${team.name}` : ""}`,
      timeoutMs: tool.timeoutMs ?? DEFAULT_TIMEOUT_MS,
      mayRunUnconfined: unconfined === true,
      approvedChange: undefined,
      playbook: undefined,
    };
  });
}

/** Records how a team's `setup` ended. Unless it succeeded, the task does not get its folder. */
export function recordSetup(state: Run, task: Task, tool: string, result: ToolOutcome): Draft[] {
  const output = result.status === "held" ? result.text : asText(result.output);
  const ended = (status: "ok" | "failed" | "held"): Draft =>
    event("workspace.set_up", task, { tool, status, output: clip(output, KEPT_CHARS) });
  if (result.status === "ok") return [ended("ok")];
  if (result.status === "held" && state.context.unconfined !== false && task.is("waiting")) {
    // The claim is over, so it is asked for anew.
    const again = event("task.waiting", task, { for: "workspace" });
    if (state.context.unconfined) return [again];
    const question = state.asksAboutSandbox
      ? []
      : [askPerson(state, task, { topic: "unconfined", text: () => output })];
    return [...question, ended("held"), again];
  }
  const cause =
    result.status === "held"
      ? "There is no sandbox here, and no person has allowed commands to run without one."
      : clip(output, ERROR_CHARS);
  const message = `The setup command "${tool}" failed. Mend it, then resume the run.\n${cause}`;
  return [ended("failed"), ...fail(task, "workspace_error", message)];
}
