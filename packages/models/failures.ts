import { isJsonObject } from "../../schemas/json.ts";
import type { ModelErrorKind } from "../../schemas/types.ts";
import type { ModelFailure } from "../core/index.ts";
import { asCount, asList, asObject, asString } from "./json.ts";
import { type Callee, isPassing, lastingRemedy, remedyFor } from "./remedies.ts";

/** Of text, reasoning and arguments together: some two million tokens, far more than any model writes at once. */
export const MAX_REPLY_CHARS = 8_000_000;
const MAX_QUOTED_CHARS = 600;

export const ABORTED: ModelFailure = { kind: "transient", message: "The call was stopped." };

export const ENDED_EARLY: ModelFailure = {
  kind: "transient",
  message:
    "The service's stream ended before the reply was complete. If this keeps happening, look at the server's log.",
};

export const TOO_LARGE: ModelFailure = {
  kind: "fatal",
  message: `The reply went past the size limit (${MAX_REPLY_CHARS} characters). Check that the server honours the role's "maxOutputTokens".`,
};

const OVERFLOW = new RegExp(
  [
    "context_length_exceeded|exceed_context_size_error|request_too_large|request too large",
    "(?:prompt|input) (?:is )?too long|reduce the length of the (?:messages|prompt)",
    "maximum (?:context|prompt|model) length|exceed(?:s|ed)? (?:\\S+ ){0,4}context (?:size|length|window|limit)",
    "context (?:size|length|window) (?:has been |is )?exceeded|(?:greater|longer) than the (?:model's )?context length",
    "input token count.{0,40}exceeds|exceeded model token limit|context window exceeds",
  ].join("|"),
  "i",
);

const BLIND = new RegExp(
  [
    "(?:not|n't) support\\w* (?:\\w+ ){0,2}(?:image|vision|multimodal)|not a (?:multimodal|vision) model",
    "(?:image|vision|multimodal)[\\w ]{0,30} (?:not|only) (?:supported|enabled)|required for image input",
    "unknown variant .image_url|no endpoints found that support image|multimodal data provided",
  ].join("|"),
  "i",
);
/** An error inside a stream has no status of its own, only a type. */
const REFUSED_TYPES =
  /invalid_request_error|authentication_error|permission_error|not_found_error|invalid_api_key|invalid_encrypted_content|model_not_found/;

/** What a service says went wrong, in whichever of the usual shapes. */
function explain(body: unknown): {
  readonly text: string;
  readonly labels: string;
  readonly code?: number | undefined;
} {
  if (!isJsonObject(body) && !Array.isArray(body)) return { text: String(body ?? ""), labels: "" };
  const outer = asObject(asList(body)[0] ?? body);
  const error = isJsonObject(outer.error) ? outer.error : outer;
  const said = asString(error.message) || asString(error.error) || asString(error.detail) || JSON.stringify(body);
  // Routers wrap the words of the service behind them.
  const text = `${said} ${asString(asObject(error.metadata).raw)}`;
  const code = asCount(error.code);
  const labels = `${asString(error.type)} ${asString(error.code)} ${JSON.stringify(error.details ?? "")}`;
  return { text, labels, code: code !== undefined && code >= 400 && code < 600 ? code : undefined };
}

/** Another's words, made one short line that cannot drive a terminal. */
export function quote(text: string): string {
  const line = text.replace(/[\s\p{Cc}\p{Cf}]+/gu, " ").trim();
  const short = line.length > MAX_QUOTED_CHARS ? `${line.slice(0, MAX_QUOTED_CHARS).replace(/\S{1,200}$/, "")}…` : line;
  return /[.!?…]$/.test(short) ? short : `${short || "(no explanation)"}.`;
}

function retryAfterMs(headers: Readonly<Record<string, unknown>>): number | undefined {
  const first = (name: string): string => asString([headers[name]].flat()[0]);
  const after = first("retry-after");
  const seconds = /^[\d.]+s?$/.test(after) ? Number.parseFloat(after) : (Date.parse(after) - Date.now()) / 1000;
  return asCount(Number.parseFloat(first("retry-after-ms"))) ?? asCount(seconds * 1000);
}

/** `status` is undefined for an error that came inside a response that began well. */
export function serviceFailure(
  status: number | undefined,
  body: unknown,
  headers: Readonly<Record<string, unknown>> = {},
  callee: Callee = {},
): ModelFailure {
  const { text, labels, code } = explain(body);
  const effective = status ?? code;
  const evidence = `${labels} ${text}`;
  const failure = (kind: ModelErrorKind, remedy: string): ModelFailure => ({
    kind,
    message: `The service ${status ? `answered ${status}` : "reported an error"}: ${quote(text)} ${remedy}`,
    status,
    retryAfterMs: kind === "transient" ? retryAfterMs(headers) : undefined,
  });
  if (effective !== 429 && BLIND.test(evidence))
    return failure("blind", "The model cannot see pictures. Give the role one that can.");
  const lasting = lastingRemedy(labels, text, retryAfterMs(headers));
  if (lasting) return failure("fatal", lasting);
  if (effective === 413 || OVERFLOW.test(evidence)) {
    return failure("overflow", 'Set the role\'s "contextTokens" and "maxOutputTokens" to what the model can hold.');
  }
  const mayPass = effective === undefined ? !REFUSED_TYPES.test(labels) : isPassing(effective);
  const advice = headers["x-should-retry"];
  const isRetried = advice === "true" || (mayPass && advice !== "false");
  return failure(isRetried ? "transient" : "fatal", remedyFor(effective, evidence, callee));
}

/** Only the service's own words tell this from its other refusals. A wrong guess costs one more refused request. */
export const refusesReasoning = ({ kind, status, message }: ModelFailure): boolean =>
  kind === "fatal" &&
  [undefined, 400, 404, 422].includes(status) &&
  /signature|encrypted.(?:content|index)|thinking|reasoning|\b[rw]s_\w|srvtoolu_/i.test(message);

/** Shorter than this it is a placeholder such as "none", and blanking it would only garble the message. */
const MIN_SECRET_CHARS = 8;

/** Services quote a wrong key back, whole or with its middle masked. `secrets` are blanked however short they are. */
export function redact(
  message: string,
  keys: readonly (string | undefined)[],
  secrets: readonly string[] = [],
): string {
  let text = message;
  for (const key of [...keys, ...secrets]) {
    if (!key || key.length < MIN_SECRET_CHARS) continue;
    // `quote` may have cut a very long one short.
    const isCutKey = (word: string): boolean => word.includes(key.slice(0, MIN_SECRET_CHARS));
    text = text.replaceAll(key, "[key]").replace(/(?<!\S)\S+(?=…)/, (word) => (isCutKey(word) ? "[key]" : word));
  }
  for (const secret of secrets) {
    text = text.replace(new RegExp(`(?<![a-zA-Z\\d])${secret.replace(/\W/g, "\\$&")}(?![a-zA-Z\\d])`, "g"), "[key]");
  }
  return text.replace(/\bsk-[\w*-]{12,}|[\w-]+\*{4,}[\w-]+/g, "[key]");
}
