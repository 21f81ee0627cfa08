import { CAPS } from "../../../../schemas/caps.ts";
import type { Effect } from "../../state/effect.ts";
import { event } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import { FIRST_WORDING } from "../../state/wording.ts";
import type { EquipmentRequest } from "../../state/work.ts";
import { equipment, isPrepared, recordEquipment } from "../../task/preparation.ts";
import { fail } from "../../task/stopping.ts";
import { playbookMisfits } from "../../team/playbook-misfits.ts";
import { touchesWorkspace } from "../../toolset/builtins.ts";
import { splitMcpName } from "../../toolset/look-up.ts";
import { diffFor, hasDiff } from "../../verdicts/diff.ts";
import type { Agent } from "./context.ts";

/** An outside agent looks around by itself, or is on another machine. */
function describes(state: Run, task: Agent): EquipmentRequest["describes"] {
  const role = state.roleOf(task);
  const last = task.context.transcript?.last;
  const isOpening = last?.kind === "briefing" && !last.known && state.context.wording > FIRST_WORDING;
  if (!isOpening || !role || role.agent || !role.tools.some(touchesWorkspace)) return undefined;
  return role.workspace === "isolated" ? "copy" : "folder";
}

/** Whether tools, a playbook, files or a diff must be fetched from outside. */
export function needsEquipment(state: Run, task: Agent): boolean {
  if (isPrepared(state, task)) return false;
  const { playbook, include = [], tools = [] } = state.roleOf(task) ?? {};
  return (
    playbook !== undefined ||
    describes(state, task) !== undefined ||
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
    describes: describes(state, task),
    include,
    ...diffFor(state, task, task.step.verifies),
  });
  const { playbook, stepsDone } = task.context;
  const step = playbook?.steps[stepsDone]?.id ?? "";
  return {
    ...equip,
    work: (env) =>
      playbook && step && !needsEquipment(state, task)
        ? { type: "memories", playbook: playbook.name, step, team: state.teamOf(task), context: state.context.labels }
        : equip.work(env),
    on: {
      ...equip.on,
      equipped: ({ equipment: found }) => {
        const misfits = role && found.playbook ? playbookMisfits(found.playbook, role, state.teamOf(task)) : [];
        return misfits.length > 0 ? fail(task, "tool_unavailable", misfits.join(" ")) : recordEquipment(task, found);
      },
      memories: ({ memories }) => [
        event("playbook.step_started", task, { step, memories: memories.slice(0, CAPS.memoriesPerStep) }),
      ],
    },
  };
}
