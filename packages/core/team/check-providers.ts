import { ApiName } from "../../../schemas/model.ts";
import type { Team } from "../../../schemas/types.ts";
import type { Problem } from "./check-steps.ts";

export const BUILTIN_PROVIDERS = ["openai", "anthropic", "google", "ollama"];

const SECRET_NAME =
  /(^|[-_])(auth|authori[sz]ation|(api)?(?<!(idempotency|cache|routing|partition)[-_])key|(api|auth|access)?token|secret|password|cookie|credentials?|jwt)$/i;
const SECRET_VALUE = /^\s*(Bearer\s|sk-)/i;

export function* checkProviders({ providers }: Team): Generator<Problem> {
  for (const [name, { api, baseUrl, headers = {} }] of Object.entries(providers)) {
    const path = ["providers", name];
    if (api === undefined && !BUILTIN_PROVIDERS.includes(name)) {
      yield { path, message: `Provider "${name}" needs "api", one of ${ApiName.options.join(", ")}.` };
    } else if (baseUrl === undefined && !BUILTIN_PROVIDERS.includes(name)) {
      yield { path, message: `Provider "${name}" needs "baseUrl", the address of its API.` };
    }
    for (const [header, value] of Object.entries(headers)) {
      if (typeof value !== "string" || value === "" || !(SECRET_NAME.test(header) || SECRET_VALUE.test(value)))
        continue;
      yield {
        path: [...path, "headers", header],
        message: `This header carries a secret, and a team is recorded in the log. Put its whole value in a variable, and write ${header}: { env: VARIABLE }.`,
      };
    }
  }
}
