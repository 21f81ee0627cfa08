import type { Role } from "../../../../../schemas/types.ts";
import { remembering } from "../../../remember.ts";
import type { Run } from "../../../state/run.ts";
import type { Task } from "../../../state/task.ts";
import { FIRST_WORDING } from "../../../state/wording.ts";
import { paragraphs } from "../../../text.ts";
import type { Agent } from "../context.ts";
import { endingTool } from "../rights.ts";
import { sandboxRules } from "./sandbox.ts";

const PLACE = "You are one agent of a team. The brief is the user's request to the whole team; do your task within it.";

const COPY =
  "You work in a copy of the workspace, and your changes are merged into the real one when the work ends. What git ignores stays behind, installed packages too: name a new dependency in the project's manifest, and say in your result that it must be installed.";

const worksInCopy = (state: Run, task: Task | undefined): boolean =>
  task !== undefined && (state.roleOf(task)?.workspace === "isolated" || worksInCopy(state, task.parent));

export function howToEnd(task: Agent, role: Role): string {
  const tool = endingTool(task);
  return tool === "finish" && !role.output
    ? "End by replying with your result, or by calling finish."
    : `End by calling ${tool}.`;
}

function howToRepair({ tools }: Role): string | false {
  const levels = [
    tools.includes("save_script") && "If the same fault recurs, keep the fix as a tool with save_script.",
    tools.includes("propose_fix") &&
      "If a protected file is at fault, do not go around its protection: call propose_fix.",
  ].filter(Boolean);
  const noteIt = tools.includes("remember") ? ", and remember what worked" : "";
  return levels.length > 0 && [`When something breaks, first work around it${noteIt}.`, ...levels].join(" ");
}

const prompts = remembering<Role, string>();

/** The runs of one team mostly share it. */
export function systemPrompt(state: Run, task: Agent, role: Role): string {
  const { trial, startedAt, unconfined, wording } = state.context;
  // A side turn reads its agent's cache, and the question says how to answer.
  const speaker = wording === FIRST_WORDING ? task : task.actsFor;
  const ending = speaker.kind.howToEnd(speaker, role);
  const date = trial?.date ?? startedAt.slice(0, 10);
  const isInCopy = worksInCopy(state, task);
  return prompts(role, [ending, date, state.teamOf(task), unconfined, isInCopy, wording], () =>
    paragraphs([
      role.instructions.trimEnd(),
      `${PLACE} ${ending} The run started on ${date} (UTC).`,
      isInCopy && COPY,
      role.tools.includes("bash") && sandboxRules(state, task),
      howToRepair(role),
    ]),
  );
}
