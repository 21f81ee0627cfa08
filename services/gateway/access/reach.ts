import type { RunState } from "../../../packages/core/index.ts";
import { withItsTeams } from "../../../packages/core/team/child-teams.ts";
import { namedTools } from "../../../packages/core/team/guarded.ts";
import { parseArguments } from "../../../packages/core/toolset/arguments.ts";
import { isAllowed } from "../../../packages/tools/fetch/addresses.ts";
import type { Event, Team } from "../../../schemas/types.ts";

const SHELLS = ["bash", "save_script"];

function couldReachByItself(team: Team, url: string): boolean {
  const { roles, sandbox, fetch } = team;
  if (Object.values(roles).some(({ agent }) => agent)) return true;
  const tools = namedTools(team);
  const hasNetwork = sandbox.network || sandbox.kind === "none";
  if (hasNetwork && tools.some((name) => SHELLS.includes(name))) return true;
  const addresses = [new URL(url), new URL(`http://localhost:${new URL(url).port}`)];
  return tools.includes("fetch_url") && addresses.some((address) => isAllowed(address, fetch.allow));
}

/** Whether an agent of the team, or of one that works for it, could send requests to the server at this loopback address. */
export const couldReach = (team: Team, url: string): boolean =>
  withItsTeams(team).some((each) => couldReachByItself(each, url));

function startsWithNetwork(state: RunState, event: Event): boolean {
  if (event.type !== "tool.started" || event.data.tool !== "bash") return false;
  const call = state.tasks.get(event.task ?? "")?.context.calls.find(({ id }) => id === event.data.call);
  const args = event.data.args ?? parseArguments(call?.arguments ?? "");
  return Boolean(args?.network);
}

/** Whether a person has let a command of the run use the network, which its team alone would not. */
export const isLetOut = (state: RunState, events: readonly Event[]): boolean =>
  state.context.unconfined === true || events.some((event) => startsWithNetwork(state, event));
