import { CURRENT_MODELS, retirementNotice } from "../../schemas/model-names.ts";

/** These come as 429 or 5xx on some services, and yet no wait mends them. The first that fits gives the remedy. */
const LASTING: readonly (readonly [RegExp, string])[] = [
  [
    /\b(?:invalid_prompt|content_filter|content_policy_violation|(?:bio|cyber)_policy|misalignment_policy_violation)\b/,
    "The service's safeguards refused it. Reword the task, or use another model.",
  ],
  [
    /tools.*\/v1\/responses|only supported in v1\/responses/i,
    'Set ARTEL_OPENAI_API=responses, or give the provider "api: openai-responses".',
  ],
  [/does not support thinking/i, 'Take "effort" off the role.'],
  [/--jinja/, "Start llama-server with --jinja."],
  [/does not support tools/i, "Choose a model that can call tools."],
  [/model ['"][^'"]+['"] not found/, 'Check its name. On Ollama, fetch it with "ollama pull".'],
  [/requires more system memory/i, 'Lower the role\'s "contextTokens", or choose a smaller model.'],
];

const NO_CREDIT =
  /insufficient[_ ](?:quota|balance|credits?|funds)|billing_(?:error|hard_limit|not_active)|credit[_ ]balance|exceeded_current_quota|(?:out of|no|all available|not enough) credits|credits? (?:is |are )?(?:depleted|exhausted)/i;
const CAP_REACHED =
  /(?:spend(?:ing)?|usage|monthly|weekly)[_ ](?:limit|cap|quota|allowance)|per[_ -]?month|budget[_ ](?:has been |is )?exceeded|exceeded[_ ]?(?:\w+ )?budget/i;
const DAY_SPENT = /per[_ -]?day|daily[_ ](?:\w+[_ ])?(?:limit|quota|allowance)/i;
const SHORT_WINDOW = /per[_ -]?(?:sec|min)/i;
const LONGEST_WAIT_MS = 60 * 60_000;

/** The remedy for an allowance that is spent. A rate limit may use the same words, but says that it soon passes. */
function allowanceRemedy(labels: string, text: string, waitMs = Number.POSITIVE_INFINITY): string | undefined {
  const evidence = `${labels} ${text}`;
  const soonPasses = SHORT_WINDOW.test(evidence) || waitMs <= LONGEST_WAIT_MS;
  if (CAP_REACHED.test(labels) || (!soonPasses && (CAP_REACHED.test(text) || DAY_SPENT.test(evidence)))) {
    return "The account's allowance is spent. Raise its limit or wait until it renews, then resume the run.";
  }
  return NO_CREDIT.test(evidence) ? "Add credit or raise the account's limit, then resume the run." : undefined;
}

/** Undefined unless the service's words show that trying again is of no use. */
export const lastingRemedy = (labels: string, text: string, waitMs: number | undefined): string | undefined =>
  allowanceRemedy(labels, text, waitMs) ?? LASTING.find(([sign]) => sign.test(`${labels} ${text}`))?.[1];

export const isPassing = (status: number): boolean =>
  status === 408 || status === 409 || status === 429 || status >= 500;

/** What a remedy needs to know of the call. */
export interface Callee {
  readonly keyVariable?: string | undefined;
  readonly provider?: string | undefined;
  readonly model?: string | undefined;
}

const NO_SUCH_MODEL = /model_not_found|model_decommissioned|invalid_model/;

const MAKERS = [
  [/claude|^anthropic\b/i, CURRENT_MODELS.anthropic],
  [/gpt|^openai\b/i, CURRENT_MODELS.openai],
  [/gemini|^google\b/i, CURRENT_MODELS.google],
] as const;

function modelRemedy(model: string, provider = ""): string {
  const [current] = [model, provider].flatMap((name) =>
    MAKERS.filter(([sign]) => sign.test(name)).map(([, one]) => one),
  );
  const other = current?.endsWith(`/${model}`) ? undefined : current;
  const cause =
    retirementNotice(model) ??
    `The model ${model} is retired or misspelt, or not open to this key. ${other ? `A current one is ${other}.` : "See which the service lists."}`;
  return `${cause} Change "model" in the team.`;
}

export function remedyFor(status: number | undefined, text: string, { keyVariable, provider, model }: Callee): string {
  const isGone = (status === 404 || status === 410) && /\bmodels?\b/i.test(text);
  if (model && (isGone || NO_SUCH_MODEL.test(text))) return modelRemedy(model, provider);
  // Google answers a wrong key with 400.
  if (status === 401 || status === 403 || /API_KEY_INVALID|valid API key/.test(text)) {
    return keyVariable
      ? `Check the key in ${keyVariable}.`
      : 'Check the provider\'s key (in a team file, "apiKeyEnv").';
  }
  if (status === 402) return "Add credit to the account, then resume the run.";
  if (status === 404 || status === 405) return "Check the model's name, and the provider's base URL with its path.";
  if (status === 429) return 'Set the provider\'s "concurrency", or raise the role\'s "retries".';
  if (/max_(?:completion_|output_)?tokens/.test(text)) return 'Lower the role\'s "maxOutputTokens".';
  if (status === 400 && /temperature/.test(text)) return 'Take "temperature" off the role, or change it.';
  if (status === 400 && /effort/.test(text)) return 'Take "effort" off the role, or change it.';
  if (status === undefined || isPassing(status)) return "If it lasts, look at the service's status or log.";
  return status < 400 ? "Give the provider the address that it redirects to." : "Check the model's name and settings.";
}
