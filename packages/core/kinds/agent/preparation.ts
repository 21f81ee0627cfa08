import { CAPS } from "../../../../schemas/caps.ts";
import type { Effect } from "../../state/effect.ts";
import { event } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import { equipment, isPrepared, recordEquipment } from "../../task/preparation.ts";
import { fail } from "../../task/stopping.ts";
import { playbookMisfits } from "../../team/playbook-misfits.ts";
import { splitMcpName } from "../../toolset/look-up.ts";
import { diffFor, hasDiff } from "../../verdicts/diff.ts";
import type { Agent } from "./context.ts";

/** Whether tools, a playbook, files or a diff must be fetched from outside. */
export function needsEquipment(state: Run, task: Agent): boolean {
  if (isPrepared(state, task)) return false;
  const { playbook, include = [], tools = [] } = state.roleOf(task) ?? {};
  return (
    playbook !== undefined ||
    include.length > 0 ||
    tools.some((name) => name === "save_script" || splitMcpName(name)) ||
    (task.context.turns === 0 && hasDiff(diffFor(state, task, task.step.verifies)))
  );
}

/** Fetches its equipment or, once it has that, the memories of its playbook's next step. */
export function preparation(state: Run, task: Agent): Effect {
  const role = state.roleOf(task);
  const { tools = [], playbook: named, include } = role ?? {};
  const equip = equipment(state, task, {
    tools,
    playbook: named,
    include,
    ...diffFor(state, task, task.step.verifies),
  });
  const { playbook, stepsDone } = task.context;
  const step = playbook?.steps[stepsDone]?.id ?? "";
  return {
    ...equip,
    work: (env) =>
      playbook && step && !needsEquipment(state, task)
        ? { type: "memories", playbook: playbook.name, step, team: state.team, context: state.context.labels }
        : equip.work(env),
    on: {
      ...equip.on,
      equipped: ({ equipment: found }) => {
        const misfits = role && found.playbook ? playbookMisfits(found.playbook, role, state.team) : [];
        return misfits.length > 0 ? fail(task, "tool_unavailable", misfits.join(" ")) : recordEquipment(task, found);
      },
      memories: ({ memories }) => [
        event("playbook.step_started", task, { step, memories: memories.slice(0, CAPS.memoriesPerStep) }),
      ],
    },
  };
}
