export { type BuildOptions, buildTeam } from "./build-team.ts";
export { parseSource } from "./document.ts";
export { inspectTeam, type LoadOptions, loadTeam } from "./load-team.ts";
