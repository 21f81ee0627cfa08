import { randomUUID } from "node:crypto";
import { DEFAULT_TIMEOUT_MS } from "../../../packages/core/state/place.ts";
import { choices, quote } from "../../../packages/core/text.ts";
import { BUILTINS } from "../../../packages/core/toolset/builtins.ts";
import type { Ports } from "../../../packages/runtime/index.ts";
import type { Case } from "../../../schemas/cases.ts";
import { ArtelError, messageOf } from "../../../schemas/errors.ts";
import type { Team } from "../../../schemas/types.ts";

/** They end a task, and leave no call to count. */
const ENDINGS = ["finish", "give_up", "review", "verify"];

const namesIn = ({ tools, live, expect }: Case): string[] => [
  ...Object.keys(tools),
  ...live,
  ...Object.keys(expect.calls),
];

/** The scripts that a team's roles have saved, and the tools of those of its MCP servers that the cases may mean. */
async function lookUp({ tools }: Ports, team: Team, cases: readonly Case[], workspace: string): Promise<string[]> {
  const nonce = randomUUID();
  const place = { run: nonce, nonce, task: "eval", team, workspace, isolation: [], isFresh: true };
  const wanted = cases.flatMap(namesIn);
  // Scripts are kept by context.
  const contexts = [...new Map(cases.map(({ context }) => [JSON.stringify(context), context])).values()];
  const servers = Object.keys(team.mcp).filter((server) => wanted.some((name) => name.startsWith(server)));
  const savers = Object.keys(team.roles).filter((role) => team.roles[role]?.tools.includes("save_script"));
  const requests = [
    ...servers.map((server) => ({ role: undefined, tools: [`${server}.*`] })),
    ...savers.flatMap((role) => contexts.map((context) => ({ role, context, tools: ["save_script"] }))),
  ];
  try {
    const found = await Promise.all(
      requests.map((request) =>
        tools.equip(
          { ...place, ...request, playbook: undefined, timeoutMs: DEFAULT_TIMEOUT_MS },
          new AbortController().signal,
        ),
      ),
    );
    return found.flatMap((equipment) => equipment.tools.map(({ name }) => name));
  } catch (error) {
    throw new ArtelError("invalid_request", messageOf(error), "The tools that the cases name are checked against it.");
  } finally {
    await tools.release(nonce);
  }
}

/** A script may be saved, and a server may add a tool, while a run is at work. */
const mayGain = ({ roles, mcp }: Team, name: string): boolean =>
  Object.values(roles).some(({ tools }) => tools.includes("save_script")) ||
  Object.keys(mcp).some((server) => name.startsWith(`${server}__`));

/** A misspelt name would make `calls: { refnud: 0 }` hold. `workspace` stands for those that the runs will have. */
export async function refuseUnknownTools(
  ports: Ports,
  cases: readonly Case[],
  teams: readonly Team[],
  workspace: string,
): Promise<void> {
  const tools = [...Object.keys(BUILTINS), ...teams.flatMap((team) => Object.keys(team.tools))];
  const outsiders = teams.flatMap(({ roles }) => Object.keys(roles).filter((role) => roles[role]?.agent));
  const inDoubt = cases.filter((given) => namesIn(given).some((name) => !tools.includes(name)));
  for (const team of inDoubt.length > 0 ? teams : []) tools.push(...(await lookUp(ports, team, inDoubt, workspace)));
  for (const given of cases) {
    const refusal = (problem: string, remedy: string): ArtelError =>
      new ArtelError("invalid_request", `The case ${quote(given.name)} ${problem}.`, remedy);
    for (const name of namesIn(given)) {
      const times = given.expect.calls[name];
      const isOutsider = outsiders.includes(name) && !tools.includes(name);
      if (typeof times === "number" && (isOutsider || ENDINGS.includes(name)))
        throw refusal(
          `counts ${quote(name)}, whose calls cannot be counted`,
          'Expect a "status", or what the output "contains".',
        );
      // Any other use of a name that never comes fails the case by itself.
      const mayCome = times !== 0 && teams.some((team) => mayGain(team, name));
      if (!tools.includes(name) && !isOutsider && !mayCome)
        throw refusal(`names ${quote(name)}, which no team has`, choices(name, [...tools, ...outsiders]));
    }
  }
}
