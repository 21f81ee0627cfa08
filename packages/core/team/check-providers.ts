import { type Json, own } from "../../../schemas/json.ts";
import { ApiName } from "../../../schemas/model.ts";
import { modelsOf } from "../../../schemas/team.ts";
import type { Team } from "../../../schemas/types.ts";
import type { Problem } from "./check-steps.ts";
import { checkTiers } from "./tiers.ts";

export const BUILTIN_PROVIDERS = ["openai", "anthropic", "google", "ollama"];

const SECRET_NAME =
  /(^|[-_])(auth|authori[sz]ation|(api)?(?<!(idempotency|cache|routing|partition)[-_])key|(api|auth|access)?token|secret|password|cookie|credentials?|jwt)$/i;
const SECRET_VALUE = /^\s*(Bearer\s|sk-)/i;

const CHAT_FIELDS = ["messages", "stream_options", "max_tokens", "max_completion_tokens", "reasoning_effort"];
const RESPONSES_FIELDS = [
  "input",
  "instructions",
  "store",
  "include",
  "max_output_tokens",
  "reasoning",
  "prompt_cache_options",
];
const COMMON_FIELDS = ["model", "stream", "tools", "temperature"];

/** What Artel writes into a request, by API or by built-in provider. */
const OWN_FIELDS: Readonly<Record<string, readonly string[]>> = {
  "openai-chat": CHAT_FIELDS,
  google: CHAT_FIELDS,
  "openai-responses": RESPONSES_FIELDS,
  openai: [...CHAT_FIELDS, ...RESPONSES_FIELDS],
  anthropic: ["messages", "system", "max_tokens", "output_config", "cache_control"],
  ollama: ["messages", "options", "think", "truncate", "shift"],
};

function holdsSecret(name: string, value: Json): boolean {
  if (typeof value === "string") return value !== "" && (SECRET_NAME.test(name) || SECRET_VALUE.test(value));
  return typeof value === "object" && Object.entries(value ?? {}).some(([key, inner]) => holdsSecret(key, inner));
}

function* checkBody({ providers, roles }: Team, name: string): Generator<Problem> {
  const { api = name, body = {} } = own(providers, name) ?? {};
  const hasTier = Object.values(roles).some(
    (role) => role.tier && modelsOf(role).some((model) => model.startsWith(`${name}/`)),
  );
  const taken = [...COMMON_FIELDS, ...(own(OWN_FIELDS, api) ?? []), ...(hasTier ? ["service_tier"] : [])];
  for (const [field, value] of Object.entries(body)) {
    const path = ["providers", name, "body", field];
    if (taken.includes(field))
      yield { path, message: `Artel sets "${field}" itself. Remove it, and use the role's key if there is one.` };
    else if (holdsSecret(field, value))
      yield {
        path,
        message:
          "This field carries a secret, and a team is recorded in the log. Send it in a header, from a variable.",
      };
  }
}

export function* checkProviders(team: Team): Generator<Problem> {
  yield* checkTiers(team);
  for (const [name, { api, baseUrl, headers = {} }] of Object.entries(team.providers)) {
    const path = ["providers", name];
    yield* checkBody(team, name);
    if (api === undefined && !BUILTIN_PROVIDERS.includes(name)) {
      yield { path, message: `Provider "${name}" needs "api", one of ${ApiName.options.join(", ")}.` };
    } else if (baseUrl === undefined && !BUILTIN_PROVIDERS.includes(name)) {
      yield { path, message: `Provider "${name}" needs "baseUrl", the address of its API.` };
    }
    for (const [header, value] of Object.entries(headers)) {
      if (typeof value !== "string" || !holdsSecret(header, value)) continue;
      yield {
        path: [...path, "headers", header],
        message: `This header carries a secret, and a team is recorded in the log. Put its whole value in a variable, and write ${header}: { env: VARIABLE }.`,
      };
    }
  }
}
