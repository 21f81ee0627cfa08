import { type JsonObject, own } from "../../../../../schemas/json.ts";
import type { Role, Team, Tool } from "../../../../../schemas/types.ts";
import { type Remember, remembering } from "../../../remember.ts";
import type { ToolOffer } from "../../../state/model-request.ts";
import type { Run } from "../../../state/run.ts";
import type { Task } from "../../../state/task.ts";
import { FIRST_WORDING } from "../../../state/wording.ts";
import { plainSchema } from "../../../team/plain-schema.ts";
import { isShell, keepsOffNetwork } from "../../../toolset/network.ts";

const withProperty = (tool: Tool, name: string, schema: JsonObject, description = tool.description): ToolOffer => ({
  name: tool.name,
  description,
  parameters: { ...tool.parameters, properties: { ...(tool.parameters.properties as JsonObject), [name]: schema } },
});

const BY_REFERENCE = ' To hand on the result of a task as it is, give {"$from": ID} as yours.';

function offerFinish(tool: Tool, role: Role): ToolOffer {
  const mayRefer = role.delegates.length > 0;
  const description = tool.description + (mayRefer ? BY_REFERENCE : "");
  // Any JSON is accepted, but some servers refuse a property that has no type.
  const output = role.output ? plainSchema(role.output) : { type: "string" };
  const schema = JSON.stringify(output);
  // References would point to the wrong place once the schema is nested in another.
  if (schema.includes('"$ref"'))
    return withProperty(tool, "result", {}, `${description} The result must match this JSON Schema: ${schema}`);
  return withProperty(tool, "result", mayRefer ? { anyOf: [output, { type: "object" }] } : output, description);
}

const WAITING =
  ' A step may instead `wait` for a time such as "3d", or for {"for": NAME, "timeout": TIME}: its result is then the data sent from outside under that name, or null at the timeout. `compensate` names your tool that undoes a tool step, given {args, result}, if the run fails or the step is done again.';

/** Some services refuse a property whose name has a `$`. */
function offerPlan(tool: Tool, isFirstWording: boolean): ToolOffer {
  const { steps } = tool.parameters.properties as { steps: { items: { properties: JsonObject } } };
  const loose: JsonObject = {
    each: { anyOf: [{ type: "object" }, { type: "array", items: {} }] },
    when: { type: "object" },
  };
  const { wait: _, compensate: __, team: ___, eager: ____, ...first } = steps.items.properties;
  const later = { wait: { anyOf: [{ type: "string" }, { type: "object" }] }, compensate: { type: "string" } };
  const properties = { ...first, ...loose, ...(!isFirstWording && later) };
  const description = tool.description + (isFirstWording ? "" : WAITING);
  return withProperty(tool, "steps", { ...steps, items: { ...steps.items, properties } }, description);
}

function offerDelegate(tool: Tool, { delegates }: Role, team: Team): ToolOffer {
  const roster = delegates.map((name) => {
    const { description, input } = own(team.roles, name) ?? {};
    return `- ${name}${description ? `: ${description}` : ""}${input ? ` Its input: ${JSON.stringify(plainSchema(input))}` : ""}`;
  });
  return withProperty(tool, "input", { type: "object" }, `${tool.description} Roles:\n${roster.join("\n")}`);
}

function tailor(tool: Tool, role: Role, team: Team, isFirstWording: boolean): ToolOffer {
  if (tool.kind !== "builtin")
    return { name: tool.name, description: tool.description, parameters: plainSchema(tool.parameters) };
  if (tool.name === "finish") return offerFinish(tool, role);
  if (tool.name === "delegate") return offerDelegate(tool, role, team);
  if (tool.name === "plan") return offerPlan(tool, isFirstWording);
  if (tool.name !== "continue_plan") return tool;
  return withProperty(tool, "steps", { type: "array", items: { type: "object" }, description: "As in plan." });
}

export const offersNetwork = (state: Run, task: Task): boolean =>
  state.context.wording > FIRST_WORDING && keepsOffNetwork(state.teamOf(task));

function withoutNetwork({ name, description, parameters }: Tool): ToolOffer {
  const { network: _, ...properties } = parameters.properties as JsonObject;
  return { name, description, parameters: { ...parameters, properties } };
}

const offers = remembering<Role, Remember<Tool, ToolOffer>>();

/** The same object each time, so that adapters serialise it once. */
export function offerOf(tool: Tool, role: Role, state: Run, task: Task): ToolOffer {
  const ofRole = offers(role, [], remembering);
  const isPlainShell = isShell(tool) && !offersNetwork(state, task);
  const isFirstWording = state.context.wording === FIRST_WORDING;
  return ofRole(tool, [isPlainShell, isFirstWording], () =>
    isPlainShell ? withoutNetwork(tool) : tailor(tool, role, state.teamOf(task), isFirstWording),
  );
}
