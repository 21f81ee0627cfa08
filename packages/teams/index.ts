export { type BuildOptions, buildTeam } from "./build-team.ts";
export { parseSource } from "./document.ts";
export { inspectTeam, type LoadOptions, loadTeam, readTeamName } from "./load-team.ts";
