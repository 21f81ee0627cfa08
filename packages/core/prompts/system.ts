import type { Role } from "../../../schemas/team.ts";
import type { Task } from "../state/task.ts";
import { endingTool } from "../toolset/rights.ts";
import { paragraphs } from "./notes.ts";

const PLACE = "You are one agent of a team. The brief is the user's request to the whole team; do your task within it.";

function howToEnd(task: Task, role: Role): string {
  if (task.answers) return "For now, only answer the question that comes last, as text.";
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

export const systemPrompt = (task: Task, role: Role): string =>
  paragraphs([role.instructions, `${PLACE} ${howToEnd(task, role)}`, howToRepair(role)]);
