import { formatDuration } from "../../../schemas/duration.ts";
import { splitModelName } from "../../../schemas/names.ts";
import type { Role, Team } from "../../../schemas/types.ts";
import type { ModelOutcome, ModelRequest } from "../../core/index.ts";
import { textContent } from "../../core/state/model-request.ts";
import type { ModelServices } from "../../models/index.ts";
import { fault, ok, patienceOf, type Verdict } from "./verdict.ts";

const TOOL = {
  name: "ping",
  description: "Confirms that tool calls arrive.",
  parameters: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
};

export type Alike = [Role, ...Role[]];

/** The roles of each model, by a label. Settings that a model may refuse make it count again. */
export function distinctModels({ roles }: Team): Map<string, Alike> {
  const models = new Map<string, Alike>();
  const choices = Object.values(roles)
    .filter(({ agent }) => !agent)
    .flatMap(({ fallback = [], ...role }) => [role, ...fallback.map((spare) => ({ ...role, ...spare }))]);
  for (const role of choices) {
    const settings = (["effort", "temperature"] as const).filter((key) => role[key] !== undefined);
    const label = [role.model, ...settings.map((key) => `${key} ${role[key]}`)].join(", ");
    models.set(label, [role, ...(models.get(label) ?? [])]);
  }
  return models;
}

const requestFor = ({ model, maxOutputTokens, contextTokens, temperature, effort }: Role): ModelRequest => ({
  ...splitModelName(model),
  system: "This is a check of the connection. Do as you are asked, and write nothing else.",
  messages: [{ seq: 1, role: "user", content: textContent(`Call the tool ${TOOL.name} once, with the word "ready".`) }],
  tools: [TOOL],
  maxOutputTokens,
  contextTokens,
  temperature,
  effort,
  editedSeq: 0,
});

const usesTools = ({ verify, plan = [] }: Team, roles: Alike): boolean =>
  verify !== undefined ||
  plan.some(({ role, reviews }) => role && reviews?.length) ||
  roles.some(({ tools, delegates, output, playbook }) => tools.length + delegates.length > 0 || output || playbook);

function judge(outcome: ModelOutcome, team: Team, roles: Alike): Verdict {
  if (outcome.kind !== "reply") {
    const remedy =
      outcome.kind === "transient"
        ? "Check the provider's address, and that its service is up. Then try again."
        : "Check the model's name, the key and the role's settings.";
    return fault(outcome.message, remedy);
  }
  if (outcome.finish === "refusal")
    return fault("It refused a harmless request.", "Check the service's content filter.");
  if (outcome.finish === "length")
    return fault("It used up its output before it had called the tool.", "Raise maxOutputTokens, or lower effort.");
  if (outcome.calls.some(({ name }) => name === TOOL.name)) return ok("It answered, and called the tool.");
  const remedy = "Choose a model that can call tools, and turn tool calls on in its server.";
  return fault("It answered, but did not call the tool.", remedy, usesTools(team, roles));
}

/** Makes one call, through the adapter that a run would use. */
export async function checkModel(
  models: ModelServices,
  team: Team,
  roles: Alike,
  outer: AbortSignal,
): Promise<Verdict> {
  const [role] = roles;
  models.check({ ...team, roles: { role } });
  const timeout = AbortSignal.timeout(patienceOf(roles));
  const signal = AbortSignal.any([outer, timeout]);
  const outcome = await models.call({ team, request: requestFor(role), signal, onProgress: () => {} });
  if (outcome.kind === "reply" || !timeout.aborted) return judge(outcome, team, roles);
  const remedy = "Check the provider's address and any proxy. A local model may still be loading, so try again.";
  return fault(`It gave no answer in ${formatDuration(patienceOf(roles))}.`, remedy);
}
