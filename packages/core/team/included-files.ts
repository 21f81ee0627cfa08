import { touchesWorkspace } from "../toolset/builtins.ts";

/** In `include`, it stands for all that a repository tells agents: its files of instructions, and its skills. */
export const REPOSITORY_RULES = "AGENTS.md";

/** A playbook is there to replace one long file of instructions. */
export const includedByDefault = (role: { tools: readonly string[]; playbook?: unknown }): string[] | undefined =>
  role.playbook === undefined && role.tools.some(touchesWorkspace) ? [REPOSITORY_RULES] : undefined;
