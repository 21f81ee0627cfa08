import { own } from "../../../schemas/json.ts";
import { splitModelName } from "../../../schemas/names.ts";
import { modelsOf } from "../../../schemas/team.ts";
import type { Role, Team } from "../../../schemas/types.ts";
import { STEP_KINDS } from "../kinds/index.ts";
import { checkAgents } from "../team/check-agents.ts";
import { checkChildPrices, fewestTasks } from "../team/check-children.ts";
import { checkEffects } from "../team/check-effects.ts";
import { BUILTIN_PROVIDERS, checkProviders } from "../team/check-providers.ts";
import { checkSteps, type Problem } from "../team/check-steps.ts";
import { checkTenancy } from "../team/check-tenancy.ts";
import { isMcpTool, playbookMisfits } from "../team/playbook-misfits.ts";
import { afterVerifier, resultStep, verifierStep } from "../team/root-steps.ts";
import { choices, quote } from "../text.ts";
import { isBuiltin, LISTABLE, servesAsStep } from "../toolset/builtins.ts";
import { WEB_SEARCH } from "../toolset/web-search.ts";

const unknown = (path: Problem["path"], what: string, name: string, valid: readonly string[]): Problem => ({
  path,
  message: `Unknown ${what} ${quote(name)}. ${choices(name, valid)}`,
});

function* checkModel(
  team: Team,
  name: string,
  role: Role,
  index: number,
  providers: readonly string[],
): Generator<Problem> {
  const path = index === 0 ? ["roles", name, "model"] : ["roles", name, "fallback", index - 1];
  const model = modelsOf(role)[index] ?? "";
  if (modelsOf(role).indexOf(model) < index)
    yield { path, message: `Role "${name}" already has the model ${quote(model)}. Remove it here.` };
  if (model === "") {
    yield {
      path,
      message: `Role "${name}" has no model. Add "model: PROVIDER/MODEL" to it or to the team.`,
      means: { setting: "model" },
    };
    return;
  }
  const { provider } = splitModelName(model);
  if (!providers.includes(provider)) yield unknown(path, "provider", provider, providers);
  if (team.limits.cost !== undefined && !own(team.prices, model)) {
    yield {
      path: ["limits", "cost"],
      message: `A cost limit wants a price for every model, and none is known for this one. Add "${model}" to "prices".`,
    };
  }
}

function* checkRole(team: Team, name: string, role: Role): Generator<Problem> {
  const roles = Object.keys(team.roles);
  const tools = [
    ...LISTABLE,
    WEB_SEARCH,
    ...Object.keys(team.tools),
    ...Object.keys(team.mcp).map((server) => `${server}.*`),
  ];
  for (const [index, other] of role.delegates.entries()) {
    if (!roles.includes(other)) yield unknown(["roles", name, "delegates", index], "role", other, roles);
  }
  for (const [index, tool] of role.tools.entries()) {
    if (tools.includes(tool) || isMcpTool(team, tool)) continue;
    const path = ["roles", name, "tools", index];
    if (isBuiltin(tool))
      yield { path, message: `"${tool}" comes with a role's place in the team. Remove it from "tools".` };
    else yield unknown(path, "tool", tool, tools);
  }
  if (typeof role.playbook !== "object") return;
  for (const message of playbookMisfits(role.playbook, role, team))
    yield { path: ["roles", name, "playbook"], message };
}

function* checkEntry(team: Team): Generator<Problem> {
  const { lead, plan, result, limits } = team;
  const roles = Object.keys(team.roles);
  if ((lead === undefined) === (plan === undefined)) {
    yield {
      path: plan ? ["lead"] : [],
      message: 'A team needs either "lead", a role that gets the request, or "plan", and not both.',
    };
  }
  for (const key of ["lead", "verify"] as const) {
    const role = team[key];
    if (role !== undefined && !roles.includes(role)) yield unknown([key], "role", role, roles);
  }
  if (!plan) {
    if (result !== undefined)
      yield { path: ["result"], message: '"result" names a step of "plan". Remove it, or add a plan.' };
    return;
  }
  const ids = plan.map((step) => step.id);
  if (result !== undefined && !ids.includes(result)) yield unknown(["result"], "step", result, ids);
  const taskCount = fewestTasks(team);
  if (taskCount > limits.tasks) {
    yield {
      path: ["plan"],
      message: `The plan makes ${taskCount} tasks${team.teams ? " with those of its teams" : ""}, and limits.tasks is ${limits.tasks}. Raise the limit.`,
    };
  }
  const tools = [...LISTABLE.filter(servesAsStep), ...Object.keys(team.tools)];
  const allowsTool = (name: string): boolean => tools.includes(name) || (isMcpTool(team, name) && !name.endsWith(".*"));
  const verifier = team.verify === undefined ? [] : [{ id: verifierStep(team) }];
  const allowed = { kinds: STEP_KINDS, roles, tools, teams: Object.keys(team.teams ?? {}), allowsTool, team };
  for (const { path, message } of checkSteps(plan, allowed, verifier)) yield { path: ["plan", ...path], message };
  if (team.verify !== undefined && afterVerifier(team).has(resultStep(team))) {
    yield {
      path: ["plan", ids.indexOf(resultStep(team))],
      message: `The verifier checks the result of "${resultStep(team)}", so that step cannot wait for it. Name the step that it is to check as "result".`,
    };
  }
}

function* checkServices(team: Team): Generator<Problem> {
  for (const name of Object.keys(team.tools)) {
    if (isBuiltin(name))
      yield { path: ["tools", name], message: `"${name}" is the name of a built-in tool. Choose another.` };
  }
  for (const [name, { command, url, headers }] of Object.entries(team.mcp)) {
    if ((command === undefined) === (url === undefined)) {
      yield { path: ["mcp", name], message: `MCP server "${name}" needs either "command" or "url".` };
    } else if (command && headers) {
      yield { path: ["mcp", name, "headers"], message: 'Only a server with a "url" takes headers. Use "env".' };
    }
  }
}

function* checkSetup({ setup, tools }: Team): Generator<Problem> {
  if (setup === undefined) return;
  const commands = Object.keys(tools).filter((name) => tools[name]?.kind === "command");
  const required = own(tools, setup)?.parameters.required;
  if (!commands.includes(setup)) {
    const remedy =
      commands.length > 0 ? choices(setup, commands) : "Declare the command there, and give its name here.";
    yield {
      path: ["setup"],
      message: `"setup" takes the name of a command under "tools", and ${quote(setup)} is none. ${remedy}`,
    };
  } else if (own(tools, setup)?.approval) {
    yield {
      path: ["setup"],
      message: `"setup" is run without asking, and "${setup}" wants approval. Declare a command that does not.`,
    };
  } else if (Array.isArray(required) && required.length > 0) {
    yield {
      path: ["setup"],
      message: `"setup" is run with no arguments, and "${setup}" requires ${required.join(", ")}. Declare a command that requires none.`,
    };
  }
}

/** The mistakes that a team's shape does not rule out. `otherProviders` are those that the program supplies. */
export function checkTeam(team: Team, otherProviders: readonly string[] = []): Problem[] {
  const providers = [...new Set([...BUILTIN_PROVIDERS, ...Object.keys(team.providers), ...otherProviders])];
  const ofRoles = Object.entries(team.roles).flatMap(([name, role]) => [
    ...modelsOf(role).flatMap((_, index) => [...checkModel(team, name, role, index, providers)]),
    ...checkRole(team, name, role),
  ]);
  return [
    ...checkEntry(team),
    ...ofRoles,
    ...checkAgents(team),
    ...checkServices(team),
    ...checkProviders(team),
    ...checkSetup(team),
    ...checkEffects(team),
    ...checkChildPrices(team),
    ...checkTenancy(team),
  ];
}

/** Why a team that came in a command could not even begin. What only a task would stumble on fails that task. */
export function whyUnrunnable(team: Team): string | undefined {
  if (team.heartbeatMs < 1) return "heartbeatMs must be at least 1.";
  const [problem] = checkEntry(team);
  return problem?.message;
}
