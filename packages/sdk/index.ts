export type { Changes, Undone } from "../../schemas/api.ts";
export type { Event } from "../../schemas/events.ts";
export type { Summary } from "../../schemas/summary.ts";
export { type Artel, type ArtelOptions, openArtel, type RunOptions } from "./artel.ts";
export { defineTool, type ToolContext, type ToolDefinition } from "./define-tool.ts";
export { defineTeam, loadTeam, type Team, type TeamDefinition } from "./program-team.ts";
export { replay } from "./replay.ts";
