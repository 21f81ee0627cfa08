import { ArtelError, messageOf } from "../../schemas/errors.ts";
import { splitModelName } from "../../schemas/names.ts";
import { modelsOf } from "../../schemas/team.ts";
import type { Team } from "../../schemas/types.ts";
import type { ModelOutcome, ModelRequest } from "../core/index.ts";
import type { ModelCall, Models } from "../runtime/index.ts";
import { keyIn } from "../runtime/keys.ts";
import { aiSdk } from "./apis/ai-sdk.ts";
import { ollama } from "./apis/ollama.ts";
import { openAiChat } from "./apis/openai.ts";
import { Batches } from "./batches/index.ts";
import { callSupplied } from "./call-supplied.ts";
import { encode } from "./encode.ts";
import { ABORTED, redact, refusesReasoning } from "./failures.ts";
import { Connections } from "./http/connections.ts";
import { post } from "./http/exchange.ts";
import { pastPauses } from "./pauses.ts";
import { apiOf, capacityOf, type Endpoint, type Environment, endpointOf } from "./providers.ts";
import type { SuppliedModel } from "./supplied.ts";
import { UnopenedThinking } from "./unopened-thinking.ts";

export { encodeRequest } from "./encode.ts";
export type { SuppliedModel } from "./supplied.ts";

export interface ModelsOptions {
  readonly env: Environment;
  /** Finds the object behind a model of the provider "ai-sdk". `modelName` is the role's whole `model`, with "ai-sdk/". */
  readonly supplied?: ((team: Team, modelName: string) => SuppliedModel | undefined) | undefined;
}

export interface ModelServices extends Models {
  /** Throws an `ArtelError` if a role's model could not be called from this process, as for want of a key. */
  check(team: Team): void;
  /** Why this one model could not, if it could not. */
  lacks(team: Team, model: { provider: string; model: string }): string | undefined;
  close(): Promise<void>;
}

type ModelName = Pick<ModelRequest, "provider" | "model">;

type Target = Endpoint | { readonly supplied: SuppliedModel };

/** The other APIs have blocks of their own for reasoning. */
const mayThinkInText = (target: Target): boolean =>
  "supplied" in target || target.api === openAiChat || target.api === ollama;

/** A supplied model keeps its key to itself, but has most often read it from such a variable. */
const likelyKeys = (env: Environment): (string | undefined)[] => Object.keys(env).map((name) => keyIn(name, env[name]));

export function createModels({ env, supplied }: ModelsOptions): ModelServices {
  const connections = new Connections(env);
  const thinking = new UnopenedThinking();
  const endpoints = new WeakMap<Team, Map<string, Endpoint>>();

  function targetOf(team: Team, provider: string, model: string): Target {
    const known = endpoints.get(team)?.get(provider);
    if (known) return known;
    const api = apiOf(team, provider, env);
    if (api) {
      const endpoint = endpointOf(team, provider, api, env);
      endpoints.set(team, (endpoints.get(team) ?? new Map()).set(provider, endpoint));
      return endpoint;
    }
    const object = supplied?.(team, `${provider}/${model}`);
    if (object) return { supplied: object };
    throw new ArtelError(
      "invalid_team",
      `The model "${provider}/${model}" is an object that a program supplied, and this process does not have it.`,
      `Go on from a program that opens Artel with the team "${team.name}", or name another model.`,
    );
  }

  function lacks(team: Team, { provider, model }: ModelName): string | undefined {
    try {
      return void targetOf(team, provider, model);
    } catch (error) {
      return error instanceof ArtelError ? error.problem : messageOf(error);
    }
  }

  async function send(target: Target, body: ReturnType<typeof encode>, modelCall: ModelCall): Promise<ModelOutcome> {
    const { parts, hash: requestHash, mark } = body;
    if (modelCall.signal.aborted) return { ...ABORTED, requestHash };
    const exchange = (call: ModelCall): Promise<ModelOutcome> =>
      "supplied" in target
        ? callSupplied(target.supplied, parts.join(""), call)
        : post(target, connections, parts, call);
    const place = "supplied" in target ? modelCall.team.name : target.address;
    const outcome = await (mayThinkInText(target) ? thinking.around(place, modelCall, exchange) : exchange(modelCall));
    if (outcome.kind === "reply") return { ...mark(outcome), requestHash };
    const message =
      "key" in target
        ? redact(outcome.message, [target.key], target.secrets)
        : redact(outcome.message, likelyKeys(env));
    return { ...outcome, message, requestHash };
  }

  async function call(modelCall: ModelCall): Promise<ModelOutcome> {
    const { team, request } = modelCall;
    try {
      const target = targetOf(team, request.provider, request.model);
      const format = "api" in target ? target.api : aiSdk;
      const body = encode(team, request, format);
      const exchange = async (first: typeof body): Promise<ModelOutcome> =>
        pastPauses(await send(target, first, modelCall), (soFar) =>
          send(target, encode(team, { ...request, messages: [...request.messages, soFar] }, format), modelCall),
        );
      const outcome = await exchange(body);
      if (outcome.kind === "reply" || !refusesReasoning(outcome)) return outcome;
      // Reasoning is also tied to what no log shows, such as the account. Without this the run could never go on.
      const bare = encode(team, request, format, true);
      if (bare.hash === body.hash) return outcome;
      const second = await exchange(bare);
      return second.kind === "fatal" ? outcome : second;
    } catch (error) {
      return { kind: "fatal", message: messageOf(error) };
    }
  }

  function batchEndpoint(team: Team, provider: string): Endpoint {
    const target = targetOf(team, provider, "");
    if ("api" in target) return target;
    throw new ArtelError("invalid_team", "A model object takes no batches.", 'Remove "tier".');
  }

  return {
    call,
    batches: new Batches(batchEndpoint, connections),
    cacheOf(team, request) {
      // The call itself reports what is lacking.
      if (lacks(team, request)) return undefined;
      const target = targetOf(team, request.provider, request.model);
      return ("api" in target ? target.api : aiSdk).cache?.(request);
    },
    capacity: (team, provider) => capacityOf(team, provider, env),
    check(team) {
      for (const name of Object.values(team.roles).flatMap(modelsOf)) {
        const { provider, model } = splitModelName(name);
        targetOf(team, provider, model);
      }
    },
    lacks,
    close: () => connections.close(),
  };
}
