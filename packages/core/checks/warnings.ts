import { isJsonObject, type Json, own } from "../../../schemas/json.ts";
import { CURRENT_MODELS, retirementNotice } from "../../../schemas/model-names.ts";
import { splitModelName } from "../../../schemas/names.ts";
import { modelsOf } from "../../../schemas/team.ts";
import type { Step, Team } from "../../../schemas/types.ts";
import { kindOf } from "../kinds/index.ts";
import type { Problem } from "../team/check-steps.ts";
import { childTeam } from "../team/child-teams.ts";
import { actsForGood } from "../team/guarded.ts";
import { needsOf } from "../team/references.ts";
import { rootSteps } from "../team/root-steps.ts";
import { partsOfKey } from "../toolset/key-template.ts";

/** Of a team, any of its steps. */
function actsOnce(step: Step, team: Team, seen: Set<string> = new Set()): boolean {
  const kind = kindOf(step, team);
  const child = childTeam(team, kind.team?.(step) ?? "");
  if (!child) return !!kind.actsOnce?.(step, team);
  if (seen.has(child.name)) return false;
  seen.add(child.name);
  return (child.plan ?? []).some((inner) => actsOnce(inner, child, seen));
}

function unreviewedEffects(team: Team): Problem[] {
  const plan = rootSteps(team);
  const needs = new Map(plan.map((step) => [step.id, needsOf(step)]));
  const reviewers = plan.filter((step) => step.reviews?.length && !step.verifies);
  return plan.flatMap((step, index) => {
    if (reviewers.length === 0 || !actsOnce(step, team)) return [];
    const upstream = new Set(needs.get(step.id));
    for (const id of upstream) for (const need of needs.get(id) ?? []) upstream.add(need);
    return reviewers
      .filter(({ id, reviews }) => !upstream.has(id) && reviews?.some((reviewed) => upstream.has(reviewed)))
      .map(({ id }) => ({
        path: ["plan", index],
        message: `Step "${step.id}" has an effect that cannot be undone, and could start before "${id}" has reviewed its input. Add "${id}" to its needs.`,
      }));
  });
}

/** Says that `name` is retired, unless the team sends it to a service of its own, which may still know the name. */
function retirementOf(team: Team, name: string): string | undefined {
  const { provider, model } = splitModelName(name);
  const address = own(team.providers, provider)?.baseUrl;
  const isMakers = address
    ? /^https:\/\/api\.(anthropic|openai)\.com(\/|$)/.test(address)
    : Object.hasOwn(CURRENT_MODELS, provider);
  return isMakers ? retirementNotice(model) : undefined;
}

/** Never a mistake: a proxy may serve the name, and a team file that was valid stays so. */
const retiredModels = (team: Team): Problem[] =>
  Object.entries(team.roles).flatMap(([name, role]) =>
    modelsOf(role).flatMap((model, index) => {
      const message = retirementOf(team, model);
      return message
        ? [{ path: ["roles", name, ...(index === 0 ? ["model"] : ["fallback", index - 1])], message }]
        : [];
    }),
  );

const fixedKeys = ({ tools }: Team): Problem[] =>
  Object.values(tools).flatMap(({ name, key }) => {
    const message = `The key of "${name}" has no part such as {order}, so its service will take all calls, of all runs, for one. Put an argument's name in braces.`;
    return key !== undefined && partsOfKey(key).length === 0 ? { path: ["tools", name, "key"], message } : [];
  });

function unverifiedEffect(team: Team): Problem[] {
  const last = team.plan?.at(-1);
  if (team.verify === undefined || team.result !== undefined || !last || !actsForGood(team, last)) return [];
  const message = `The verifier checks the last step, "${last.id}", only after that has acted. To have it wait for the verifier, name the step whose work it sends as "result".`;
  return [{ path: ["verify"], message }];
}

const checksThatReachOut = (team: Team): Problem[] =>
  (team.plan ?? []).flatMap(({ id, tool: name = "", reviews }, index) => {
    const tool = own(team.tools, name);
    const reachesOut = tool?.kind === "function" || (tool?.kind === "command" && tool.network);
    const message = `"${id}" is a check, so ${name} is called again without a question, wherever the team uses it. If that is harmless, give it "repeatable: true". If not, remove "reviews".`;
    return reviews?.length && reachesOut && tool.effect === "once" && !tool.repeatable
      ? { path: ["plan", index], message }
      : [];
  });

const unusedFiles = ({ files, parent, teams = {} }: Team): Problem[] =>
  Object.values(parent ? {} : teams).flatMap((child) => {
    const message = `On a server, the team "${child.name}" works among the "files" of this one, and not its own. Put what it needs of ${child.files} there.`;
    return child.files !== undefined && files === undefined ? { path: ["plan"], message } : [];
  });

/** A playbook's closed steps never reopen, so only a check in the plan sees reworked files. */
function staleChecks({ plan = [], roles }: Team): Problem[] {
  return plan.flatMap(({ id, role = "" }, index) => {
    const playbook = own(roles, role)?.playbook;
    const check = typeof playbook === "object" ? playbook.steps.findLast((step) => step.check)?.check : undefined;
    const reviewers = plan.filter(({ reviews }) => reviews?.includes(id));
    if (!check || reviewers.length === 0 || reviewers.some(({ tool }) => tool !== undefined)) return [];
    const message = `If "${id}" is sent back, the checks of its playbook do not run again. To check the new work, add a step with "tool: ${check}, reviews: [${id}]".`;
    return { path: ["plan", index], message };
  });
}

const SHELL = /(^|\/)(ba|da|k|z)?sh$/;
const SCRIPT_OPTION = /^-[a-z]*c$/;

const takesAnyText = (schema: Json): boolean =>
  isJsonObject(schema) &&
  (schema.type ?? "string") === "string" &&
  !["enum", "const", "pattern"].some((key) => key in schema);

/** A script that is nothing but a placeholder is meant to be a shell. */
const textInScripts = ({ tools }: Team): Problem[] =>
  Object.values(tools).flatMap((tool) => {
    if (tool.kind !== "command" || !SHELL.test(tool.command[0] ?? "")) return [];
    const index = tool.command.findIndex((part) => SCRIPT_OPTION.test(part)) + 1;
    const script = index > 0 ? (tool.command[index] ?? "") : "";
    const { properties } = tool.parameters;
    return Object.entries(isJsonObject(properties) ? properties : {})
      .filter(([name, schema]) => takesAnyText(schema) && script.includes(`{${name}}`) && script !== `{${name}}`)
      .map(([name]) => ({
        path: ["tools", tool.name, "command", index],
        message: `The shell would run {${name}} as code. Write "$1" in the script, and add the items sh and "{${name}}" after it.`,
      }));
  });

/** What is legal in a valid team, and likely to be regretted. */
export const teamWarnings = (team: Team): Problem[] => [
  ...retiredModels(team),
  ...unreviewedEffects(team),
  ...unverifiedEffect(team),
  ...checksThatReachOut(team),
  ...staleChecks(team),
  ...textInScripts(team),
  ...fixedKeys(team),
  ...unusedFiles(team),
];
