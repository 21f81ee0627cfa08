export { type BuildOptions, buildTeam } from "./build-team.ts";
export { inspectTeam, type LoadOptions, loadTeam, readTeamName } from "./load-team.ts";
export { searchWarnings } from "./search-warnings.ts";
