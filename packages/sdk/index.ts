export type { Changes, Undone } from "../../schemas/api.ts";
export type { Event } from "../../schemas/events.ts";
export type { Summary } from "../../schemas/summary.ts";
export type { Artel, ArtelOptions, RunOptions } from "./artel.ts";
export { defineTool, type ToolContext, type ToolDefinition } from "./define-tool.ts";
export { openArtel } from "./open-artel.ts";
export { defineTeam, loadTeam, type Team, type TeamDefinition } from "./program-team.ts";
export { replay } from "./replay.ts";
export { startWorker, type Worker, type WorkerOptions } from "./start-worker.ts";
