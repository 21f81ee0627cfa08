import { isAllowed } from "../../../packages/tools/fetch/addresses.ts";
import type { Team } from "../../../schemas/types.ts";

const SHELLS = ["bash", "save_script"];

/** Whether an agent of the team could send requests to the server at this loopback address. */
export function couldReach({ roles, plan = [], sandbox, fetch }: Team, url: string): boolean {
  if (Object.values(roles).some(({ agent }) => agent)) return true;
  const tools = [...Object.values(roles).flatMap((role) => role.tools), ...plan.flatMap(({ tool }) => tool ?? [])];
  const hasNetwork = sandbox.network || sandbox.kind === "none";
  if (hasNetwork && tools.some((name) => SHELLS.includes(name))) return true;
  const addresses = [new URL(url), new URL(`http://localhost:${new URL(url).port}`)];
  return tools.includes("fetch_url") && addresses.some((address) => isAllowed(address, fetch.allow));
}
