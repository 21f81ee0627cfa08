import { unescape as unescapeUrl } from "node:querystring";
import { ArtelError } from "../../schemas/errors.ts";
import { own } from "../../schemas/json.ts";
import type { ApiName, Team } from "../../schemas/types.ts";
import { AI_SDK, aiSdk } from "./apis/ai-sdk.ts";
import { anthropic, anthropicBuffered } from "./apis/anthropic.ts";
import { ollama } from "./apis/ollama.ts";
import { openAiChat } from "./apis/openai.ts";
import { openAiResponses } from "./apis/responses.ts";
import type { Api, Format } from "./format.ts";
import { declaredHeaders } from "./headers.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

const APIS: Readonly<Record<ApiName, Api>> = {
  "openai-chat": openAiChat,
  "openai-responses": openAiResponses,
  anthropic,
  ollama,
};

interface Builtin {
  readonly api: ApiName;
  readonly baseUrl: string;
  readonly urlVariable?: string;
  readonly keyVariable?: string;
}

const BUILTINS: Readonly<Record<string, Builtin>> = {
  openai: {
    api: "openai-responses",
    baseUrl: "https://api.openai.com/v1",
    urlVariable: "OPENAI_BASE_URL",
    keyVariable: "OPENAI_API_KEY",
  },
  anthropic: {
    api: "anthropic",
    baseUrl: "https://api.anthropic.com",
    urlVariable: "ANTHROPIC_BASE_URL",
    keyVariable: "ANTHROPIC_API_KEY",
  },
  google: {
    api: "openai-chat",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    keyVariable: "GEMINI_API_KEY",
  },
  ollama: { api: "ollama", baseUrl: "http://127.0.0.1:11434", urlVariable: "OLLAMA_HOST" },
};

const OPENAI_APIS: Readonly<Record<string, ApiName>> = { responses: "openai-responses", chat: "openai-chat" };

const leavesApiOpen = (team: Team, name: string): boolean => name === "openai" && !own(team.providers, name)?.api;

/** OpenAI's current models take tools only through Responses, which few of its imitators have. */
function openAiApi(team: Team, env: Environment): ApiName {
  const asked = env.ARTEL_OPENAI_API?.trim();
  if (!asked)
    return /(?:^|\.)api\.openai\.com$/.test(locate(team, "openai", env).url.hostname)
      ? "openai-responses"
      : "openai-chat";
  const api = own(OPENAI_APIS, asked.toLowerCase());
  if (api) return api;
  const problem = `ARTEL_OPENAI_API is ${JSON.stringify(asked)}, which is no API of OpenAI's.`;
  throw new ArtelError("invalid_request", problem, 'Set it to "responses" or "chat", or unset it.');
}

/** Undefined where the program supplies the model. */
export function apiOf(team: Team, name: string, env: Environment): ApiName | undefined {
  if (leavesApiOpen(team, name)) return openAiApi(team, env);
  const api = own(team.providers, name)?.api ?? own(BUILTINS, name)?.api;
  if (api || name === AI_SDK) return api;
  throw new ArtelError("invalid_team", `There is no provider "${name}".`, 'Declare it under "providers".');
}

/** Whether the provider's API has a web search of its own. */
export function canSearch(team: Team, name: string, env: Environment): boolean {
  try {
    const api = apiOf(team, name, env);
    return api !== undefined && APIS[api].searches === true;
  } catch {
    // The program supplies this provider, or else a run reports its unusable setting.
    return false;
  }
}

/** Each format that a process may have used for the provider, whatever its environment. The likeliest is first. */
export function formatsOf(team: Team, name: string): readonly [Format, ...Format[]] {
  const api = apiOf(team, name, {});
  if (!api) return [aiSdk];
  if (api === "anthropic") return [anthropic, anthropicBuffered];
  return leavesApiOpen(team, name) ? [APIS[api], api === "openai-chat" ? openAiResponses : openAiChat] : [APIS[api]];
}

/** Reads OLLAMA_HOST as Ollama does: scheme, host and port may each be left out. */
function ollamaUrl(value: string): string {
  const text = value.replace(/^["']|["']$/g, "");
  const [, scheme, authority = "", path = ""] = /^(?:(\w+):\/\/)?([^/]*)(.*)$/s.exec(text) ?? [];
  const isBareIpv6 = /^[\da-f]*:[\da-f]*:[\da-f:]*$/i.test(authority);
  const [, host = "", port] = /^(.*?)(?::(\d+))?$/s.exec(isBareIpv6 ? `[${authority}]` : authority) ?? [];
  // The same variable tells the server where to listen, and "everywhere" is no address to call.
  const target = host === "" || host === "0.0.0.0" ? "127.0.0.1" : host === "[::]" ? "[::1]" : host;
  return `${scheme ?? "http"}://${target}${port ? `:${port}` : scheme ? "" : ":11434"}${path}`;
}

/** Where a provider's calls go, and with which credentials. */
export interface Endpoint {
  readonly api: Api;
  readonly origin: string;
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
  /** The address without its credentials and query, fit for a message. */
  readonly address: string;
  /** The variable or key that a person changes to call another address. */
  readonly setting: string;
  readonly key: string | undefined;
  /** The values of headers that come from the environment. */
  readonly secrets: readonly string[];
  readonly keyVariable: string | undefined;
}

function locate(team: Team, name: string, env: Environment): { url: URL; setting: string } {
  const declared = own(team.providers, name)?.baseUrl;
  const builtin = own(BUILTINS, name);
  const setting = declared || !builtin?.urlVariable ? `providers.${name}.baseUrl` : builtin.urlVariable;
  const fromEnv = builtin?.urlVariable && env[builtin.urlVariable]?.trim();
  const text = declared ?? (fromEnv ? (name === "ollama" ? ollamaUrl(fromEnv) : fromEnv) : (builtin?.baseUrl ?? ""));
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return { url, setting };
  const remedy = `Write it like ${builtin?.baseUrl ?? "http://localhost:8000/v1"}.`;
  throw new ArtelError("invalid_request", `${setting} is not an http or https address.`, remedy);
}

function keyFor(team: Team, name: string, url: URL, env: Environment): Pick<Endpoint, "key" | "keyVariable"> {
  const named = own(team.providers, name)?.apiKeyEnv;
  const builtin = own(BUILTINS, name);
  // Stored teams may have a `google` of their own, at an address that was never meant to get this key.
  const isOwnGoogle = name === "google" && own(team.providers, name)?.api !== undefined;
  const isBuiltinAddress = builtin !== undefined && url.origin === new URL(builtin.baseUrl).origin;
  const keyVariable = named ?? (isOwnGoogle && !isBuiltinAddress ? undefined : builtin?.keyVariable);
  const key = (keyVariable && own(env, keyVariable)?.trim()) || undefined;
  if (key && /[^ -~]/.test(key)) {
    const problem = `The key in ${keyVariable} holds a line break or another character that no key has.`;
    throw new ArtelError("missing_key", problem, "Copy the key again.");
  }
  const isNeeded = named !== undefined || (builtin?.keyVariable && isBuiltinAddress);
  if (key || !isNeeded) return { key, keyVariable };
  throw new ArtelError(
    "missing_key",
    `Provider "${name}" needs a key, and ${keyVariable} is not set.`,
    `Set ${keyVariable}, or choose another model.`,
    { means: [{ setting: "model" }] },
  );
}

/** Throws an `ArtelError` if the provider's address, key or headers are missing or unusable. */
export function endpointOf(team: Team, name: string, apiName: ApiName, env: Environment): Endpoint {
  const api = APIS[apiName];
  const { url, setting } = locate(team, name, env);
  const { key, keyVariable } = keyFor(team, name, url, env);
  const path = api.path(url.pathname.replace(/\/+$/, ""));
  const login = url.username && Buffer.from(unescapeUrl(`${url.username}:${url.password}`)).toString("base64");
  const { headers: declared, secrets } = declaredHeaders(name, own(team.providers, name)?.headers, env);
  const headers = {
    "content-type": "application/json",
    "user-agent": "artel",
    ...api.headers(key),
    ...(login && { authorization: `Basic ${login}` }),
    ...declared,
  };
  const { origin } = url;
  return { api, origin, path: path + url.search, headers, address: origin + path, setting, key, secrets, keyVariable };
}

/** Two teams that call one server share its limit, whatever each has named it. */
export function capacityOf(team: Team, name: string, env: Environment): { line: string; limit: number } {
  const declared = own(team.providers, name);
  const api = declared?.api ?? own(BUILTINS, name)?.api;
  const limit = declared?.concurrency ?? (api === "ollama" ? 1 : Number.POSITIVE_INFINITY);
  if (limit === Number.POSITIVE_INFINITY) return { line: name, limit };
  try {
    return {
      line: `${locate(team, name, env).url.href.replace(/\/+$/, "")} ${declared?.apiKeyEnv ?? ""} ${limit}`,
      limit,
    };
  } catch {
    // The call itself reports the unusable address.
    return { line: name, limit };
  }
}
