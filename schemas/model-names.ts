/** The one place that names hosted models. Messages and the demo read it, and a test holds the manual to it. */
export const CURRENT_MODELS = { anthropic: "anthropic/claude-sonnet-5-6", openai: "openai/gpt-6.2-sol" } as const;

/** Each successor, with the models that it replaces. Their makers' deprecation pages are the source. */
const RETIRED: Readonly<Record<string, RegExp>> = {
  [CURRENT_MODELS.anthropic]: /^claude-(2(\.[01])?|3(-[57])?-sonnet|sonnet-4(-[05])?)$/,
  "anthropic/claude-opus-5-6": /^claude-(3-opus|opus-4(-[01])?)$/,
  "anthropic/claude-haiku-5-5": /^claude-3(-5)?-haiku$/,
  [CURRENT_MODELS.openai]: /^(gpt-4(-turbo|-0613)?|gpt-5(-pro)?|o1(-pro|-preview)?|o3(-pro|-mini)?)$/,
  "openai/gpt-6.1-terra": /^(gpt-3\.5-turbo(-0125)?|gpt-5-mini|o[14]-mini)$/,
  "openai/gpt-6-luna": /^gpt-(4\.1|5)-nano$/,
};

/** A model's name without the date or "-latest" that picks one of its snapshots. */
export const undated = (model: string): string => model.replace(/[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$/, "");

/** The PROVIDER/MODEL that replaces `model`, given without its provider, if its maker is known to have retired it. */
export const successorOf = (model: string): string | undefined =>
  Object.entries(RETIRED).find(([, retired]) => retired.test(undated(model)))?.[0];

/** Says that `model`, given without its provider, is retired and what replaces it, if that is known. */
export function retirementNotice(model: string): string | undefined {
  const successor = successorOf(model);
  return successor && `The model ${model} is retired. Its successor is ${successor}.`;
}

/** Whether `model`, given without its provider, is known to take no pictures. */
export const cannotSee = (model: string): boolean =>
  /(^|\/)(gpt-3\.5|gpt-4(-0613)?$|o[13]-mini|gpt-oss|deepseek-(chat|reasoner|r1|v3)|qwen[\d.]*-coder|qwen3(:|$)|smollm)/i.test(
    model,
  );
