import type { ReadableStream, ReadableStreamDefaultReader } from "node:stream/web";
import { CAPS } from "../../schemas/caps.ts";
import { messageOf } from "../../schemas/errors.ts";
import type { JsonObject } from "../../schemas/json.ts";
import { nestsDeeperThan, parseJson, TOO_DEEP } from "../../schemas/json.ts";
import type { Json } from "../../schemas/types.ts";
import type { ModelFailure, ModelOutcome } from "../core/index.ts";
import type { ModelCall } from "../runtime/index.ts";
import { AiSdkReader } from "./apis/ai-sdk-reader.ts";
import { ABORTED, ENDED_EARLY, MAX_REPLY_CHARS, serviceFailure, TOO_LARGE } from "./failures.ts";
import { atMostHigh } from "./format.ts";
import { asCount, asList, asObject, asString } from "./json.ts";
import type { SuppliedModel } from "./supplied.ts";

/** `isMidStream`: the service had accepted the request, so what went wrong is taken for a passing fault. */
function failureOf(error: unknown, isMidStream: boolean, { provider, modelId: model }: SuppliedModel): ModelFailure {
  const { statusCode, isRetryable, responseHeaders, responseBody } = asObject(error);
  const status = asCount(statusCode);
  const body = parseJson(asString(responseBody)) ?? (error instanceof Error ? messageOf(error) : error);
  if (status !== undefined && status >= 300)
    return serviceFailure(status, body, asObject(responseHeaders), { provider, model });
  const failure = serviceFailure(undefined, body);
  return failure.kind === "transient" && !isMidStream && !isRetryable ? { ...failure, kind: "fatal" } : failure;
}

/** From v4 on, a file's data says what form it has. */
function withTaggedFiles(message: Json): Json {
  const { role, content } = asObject(message);
  const tagged = (part: JsonObject): Json =>
    part.type === "file" ? { ...part, data: { type: "data", data: part.data ?? "" } } : part;
  return role === "user" ? { role, content: asList(content).map(asObject).map(tagged) } : message;
}

/** Parsed afresh for each call, since providers and middleware change their options in place. */
function optionsFor({ specificationVersion, provider }: SuppliedModel, body: string): object {
  const { reasoning: effort, ...options } = JSON.parse(body) as Record<string, Json>;
  const [vendor = ""] = provider.split(".");
  // OpenAI takes a tool for strict unless told otherwise, and the model must then give its optional arguments too.
  if (options.tools && /\.responses$/.test(provider)) {
    options.tools = asList(options.tools).map((tool) => ({ ...asObject(tool), strict: false }));
  }
  if (specificationVersion === "v4") options.prompt = asList(options.prompt).map(withTaggedFiles);
  if (effort === undefined) return options;
  if (specificationVersion === "v4") return { ...options, reasoning: effort };
  // Before v4 each provider has an option of its own, and ignores the others'.
  const providerOptions = {
    [vendor]: { reasoningEffort: effort },
    openai: { reasoningEffort: effort },
    anthropic: { effort },
    google: { thinkingConfig: { thinkingLevel: atMostHigh(effort) } },
  };
  return { ...options, providerOptions };
}

async function read(model: SuppliedModel, body: string, { signal, onProgress }: ModelCall): Promise<ModelOutcome> {
  const reader = new AiSdkReader();
  let parts: ReadableStreamDefaultReader<unknown> | undefined;
  const cancel = (): void => void parts?.cancel().catch(() => {});
  signal.addEventListener("abort", cancel);
  try {
    const { stream } = await model.doStream({ ...optionsFor(model, body), abortSignal: signal } as never);
    parts = (stream as ReadableStream<unknown>).getReader();
    for (let count = 0; !reader.hasEnded && !signal.aborted; count++) {
      const { done, value } = await parts.read();
      if (done) break;
      const part = asObject(value);
      if (part.type === "error") return failureOf(part.error, true, model);
      if (nestsDeeperThan(part, CAPS.dataLevels))
        return { kind: "transient", message: `The reply ${TOO_DEEP}.`, isOfRequest: true };
      onProgress(reader.take(part), reader.chars);
      // Parts are counted as well, so that a stream of empty ones has an end too.
      if (Math.max(reader.chars, count) > MAX_REPLY_CHARS) return TOO_LARGE;
    }
    return reader.reply() ?? { ...ENDED_EARLY, usage: reader.usage() };
  } catch (error) {
    return failureOf(error, parts !== undefined, model);
  } finally {
    signal.removeEventListener("abort", cancel);
    cancel();
  }
}

/** Returns once aborted, even if the model pays its signal no heed. */
export function callSupplied(model: SuppliedModel, body: string, call: ModelCall): Promise<ModelOutcome> {
  return new Promise((resolve) => {
    const abort = (): void => resolve(ABORTED);
    call.signal.addEventListener("abort", abort);
    void read(model, body, call).then((outcome) => {
      call.signal.removeEventListener("abort", abort);
      resolve(outcome);
    });
  });
}
