export { buildTeam } from "./build-team.ts";
export { inspectTeam, loadTeam, readTeamName } from "./load-team.ts";
export { searchWarnings } from "./search-warnings.ts";
