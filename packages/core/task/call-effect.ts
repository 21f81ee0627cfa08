import { CAPS } from "../../../schemas/caps.ts";
import { formatDuration } from "../../../schemas/duration.ts";
import type { Draft, FilesChanged } from "../../../schemas/events.ts";
import { answer } from "../kinds/agent/calls/handler.ts";
import { recordDiscarded, recordModelOutcome } from "../kinds/agent/model-call.ts";
import { currentStep } from "../kinds/agent/rights.ts";
import type { Equipment, Landing, Outcome, ToolOutcome } from "../outcomes.ts";
import type { RunState } from "../run/run-state.ts";
import { playbookMisfits } from "../team/check-team.ts";
import { asText, clip } from "../text.ts";
import type { Call } from "./context.ts";
import { effectsOf } from "./effects.ts";
import { event, note, type RuleEnv } from "./rule.ts";
import { recordSetup } from "./setup.ts";
import { fail } from "./stopping.ts";
import type { Task } from "./task.ts";

function recordToolOutcome(task: Task, call: Call, result: ToolOutcome): Draft[] {
  const { id, running } = call;
  if (result.status === "held") {
    const { topic, text, token } = result;
    return [event("tool.held", task, { call: id, topic, text, ...(token !== undefined && { token }) })];
  }
  if (result.status === "unknown" && running?.effect === "once") {
    return [
      event("tool.in_doubt", task, {
        call: id,
        tool: running.tool,
        reason: clip(result.output, CAPS.shownResultChars),
      }),
    ];
  }
  const text = asText(result.output);
  const output = text.length > CAPS.storedResultChars ? clip(text, CAPS.storedResultChars) : result.output;
  const step = call.name === "step_done" ? currentStep(task) : undefined;
  const { seen } = result;
  if (result.status !== "ok") {
    const status = result.status === "unknown" ? "failed" : result.status;
    return answer(
      { task, call },
      status,
      step ? `The step is not done: its check ${step.check} failed.\n${output}` : output,
      seen,
    );
  }
  if (step) return [event("playbook.step_done", task, { step: step.id, call: id })];
  return [
    ...(result.gained ? [event("task.equipped", task, { tools: [result.gained] })] : []),
    ...answer({ task, call }, "ok", output, seen),
  ];
}

function recordEquipment(state: RunState, task: Task, { tools, playbook, files, diff }: Equipment): Draft[] {
  const role = state.roleOf(task);
  const misfits = role && playbook ? playbookMisfits(playbook, role, state.team) : [];
  if (misfits.length > 0) return fail(task, "tool_unavailable", misfits.join(" "));
  return [
    event("task.equipped", task, {
      tools: [...tools],
      listsAllMcp: true,
      ...(playbook && { playbook }),
      ...(files?.length && { files: [...files] }),
      ...(diff && { diff: clip(diff, CAPS.storedResultChars) }),
    }),
  ];
}

const recordChanges = (task: Task, changed: FilesChanged | undefined): Draft[] =>
  changed && (changed.count > 0 || changed.gap) ? [event("workspace.changed", task, changed)] : [];

function recordLanding(task: Task, landing: Landing): Draft[] {
  const { delivery } = task.context;
  if (!delivery) return [];
  if (!("conflict" in landing)) {
    const { changed, ...rest } = landing;
    return [...recordChanges(task, changed), event("task.completed", task, { ...delivery, ...rest })];
  }
  return [
    note(task, "conflict", `${landing.conflict}\nYour result was not taken. Resolve this, then end your task again.`),
  ];
}

/** Turns what became of an effect into events. The outcome of an effect that nobody awaits any more is dropped. */
export function recordOutcome(state: RunState, outcome: Outcome, env: RuleEnv): Draft[] {
  const { effect } = outcome;
  const task = state.tasks.get(effect.task);
  if (!task || state.hasEnded) return [];
  const role = state.roleOf(task);
  if (!effectsOf(state, task).some(({ key }) => key === effect.key)) {
    return outcome.type === "model" && outcome.result.usage && role
      ? recordDiscarded(state, task, role, outcome.result.usage)
      : [];
  }
  switch (outcome.type) {
    case "model":
      return role ? recordModelOutcome(state, task, role, outcome.result, env) : [];
    case "tool": {
      const call = task.context.calls.find(({ id }) => effect.kind === "tool" && id === effect.call);
      if (!call) return [];
      const { mcpTools } = outcome.result;
      const relisted = mcpTools ? [event("task.equipped", task, { tools: [...mcpTools], listsAllMcp: true })] : [];
      return [...relisted, ...recordChanges(task, outcome.changed), ...recordToolOutcome(task, call, outcome.result)];
    }
    case "unsent": {
      const message = "The call was not sent: the budget ran out while it queued.";
      return [event("model.failed", task, { request: task.context.enteredSeq, kind: "transient", message })];
    }
    case "due":
      if (effect.kind === "retry") return [event("task.continued", task, {})];
      return fail(
        task,
        "deadline_exceeded",
        `It worked for ${formatDuration(role?.deadlineMs ?? 0)} without a result. Raise "deadline", or resume the run.`,
      );
    case "equipped":
      return recordEquipment(state, task, outcome.equipment);
    case "memories": {
      const step = task.context.playbook?.steps[task.context.stepsDone]?.id ?? "";
      return [
        event("playbook.step_started", task, { step, memories: outcome.memories.slice(0, CAPS.memoriesPerStep) }),
      ];
    }
    case "setUp":
      return recordSetup(state, task, outcome.result);
    case "held": {
      // After a restart the workspace is taken again for a task that the log says holds it.
      if (task.context.holding) return [];
      const { snapshot, lacks } = outcome;
      return [event("workspace.acquired", task, { snapshot, ...(lacks?.length && { lacks: [...lacks] }) })];
    }
    case "landed":
      return recordLanding(task, outcome.landing);
    case "broke":
      return fail(task, effect.kind === "prepare" ? "tool_unavailable" : "workspace_error", outcome.message);
  }
}
