import { isJsonObject } from "../../../schemas/json.ts";
import type { Step, Team, Tool } from "../../../schemas/types.ts";
import { quote } from "../text.ts";
import type { Validate } from "../toolset/arguments.ts";
import { withJsonTextRead } from "../toolset/json-text.ts";
import { isOfContext, partsOfKey } from "../toolset/key-template.ts";
import { lookUpTool } from "../toolset/look-up.ts";
import type { Problem } from "./check-steps.ts";
import { misfits } from "./misfits.ts";

/** The arguments of every compensation. */
const GIVEN = ["args", "result"];
/** An argument with spaces may be a script with braces of its own. */
const PLACEHOLDER_WITH_PATH = /^\S*?(?<!\$)(\{(?:args|result)[./][^\s{}]+\})\S*$/;

function whyUnfit(step: Step, tool: Tool, validate: Validate): string | undefined {
  const { properties } = tool.parameters;
  const declared = isJsonObject(properties) ? Object.keys(properties) : [];
  if (declared.length > 0 && !declared.some((name) => GIVEN.includes(name)))
    return `its parameters are ${declared.join(", ")}. Give it "args" or "result".`;
  const call = withJsonTextRead({ args: step.args ?? {}, result: { $from: step.id } }, tool.parameters);
  const [misfit] = misfits(call, tool.parameters, { validate, sourceOf: () => undefined });
  if (misfit)
    return `its parameters rule that out${misfit.path.length > 0 ? ` at /${misfit.path.join("/")}` : ""}: ${misfit.message}`;
  const hole = partsOfKey(tool.key ?? "").find((part) => !isOfContext(part) && !GIVEN.includes(part));
  if (hole !== undefined) return `its key is made from ${quote(hole)}. Make it from {args} or {result}, or remove it.`;
  const command = tool.kind === "command" ? tool.command : [];
  const [unfilled] = command.flatMap((part) => PLACEHOLDER_WITH_PATH.exec(part)?.[1] ?? []);
  return unfilled && `${unfilled} in its command would be passed as text. Have it read the JSON on its stdin.`;
}

/** Says why the step's `compensate` could never be called. That would otherwise show only once something has gone wrong. */
export function compensationProblem(
  step: Step,
  find: (name: string) => Tool | undefined,
  validate: Validate,
): string | undefined {
  const tool = step.compensate === undefined ? undefined : find(step.compensate);
  const why = tool && tool.kind !== "builtin" ? whyUnfit(step, tool, validate) : undefined;
  return why && `${step.compensate} takes step "${step.id}" back, so it is called with { args, result }, but ${why}`;
}

export function* checkCompensations(team: Team, validate: Validate): Generator<Problem> {
  for (const [index, step] of (team.plan ?? []).entries()) {
    const message = compensationProblem(step, (name) => lookUpTool(name, team)[0], validate);
    if (message) yield { path: ["plan", index, "compensate"], message };
  }
}

/** The arguments that the tool gets as a compensation, whatever it declares. */
export const givenAsCompensation = ({ plan = [] }: Team, tool: string): readonly string[] =>
  plan.some(({ compensate }) => compensate === tool) ? GIVEN : [];
