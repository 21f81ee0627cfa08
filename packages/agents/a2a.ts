import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Artifact,
  GetTaskRequest,
  ListTasksRequest,
  SendMessageRequest,
  type StreamResponse,
  type Task,
  TaskState,
} from "@a2a-js/sdk";
import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { A2AError, TaskNotFoundError } from "@a2a-js/sdk/errors";
import { type Dispatcher, fetch, type RequestInit } from "undici";
import { messageOf } from "../../schemas/errors.ts";
import type { AgentWork, ModelOutcome } from "../core/index.ts";
import type { AgentCall, AgentEnding } from "../runtime/ports.ts";
import { agentFor } from "../tools/http-agent.ts";
import type { Environment } from "../tools/process/environment.ts";
import { outcomeOf, outcomeOfMessage, textOf } from "./a2a-answer.ts";

const FIRST_POLL_MS = 100;
const LAST_POLL_MS = 2000;
const CANCEL_LIMIT_MS = 3000;
const AT_WORK = [TaskState.TASK_STATE_UNSPECIFIED, TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING];

/** The service, or the way to it, is down and may come back. */
class Outage extends Error {}

const isAtWork = (task: Task): boolean => AT_WORK.includes(task.status?.state ?? TaskState.TASK_STATE_UNSPECIFIED);

function requestOf({ prompt, answer, media, session, sending }: AgentWork): SendMessageRequest {
  const files = media.map(({ media: { base64, mediaType }, name }) => ({ raw: base64, mediaType, filename: name }));
  const verdict = sending.reply && "approve" in sending.reply ? [{ data: sending.reply }] : [];
  const parts = [{ text: (sending.task && answer?.text) || prompt }, ...verdict, ...files];
  const message = { messageId: sending.message, contextId: session, taskId: sending.task, role: "ROLE_USER", parts };
  return SendMessageRequest.fromJSON({ message, configuration: { returnImmediately: true } });
}

/** Roles that a service plays, over Agent2Agent. Each message is in the log before it is sent, and is sent once. */
export class A2aAgents {
  readonly #env: Environment;
  readonly #dispatcher: Dispatcher;
  /** The messages that this process has announced, and not yet tried to send. */
  readonly #unsent: Set<string> = new Set();

  constructor(env: Environment) {
    this.#env = env;
    this.#dispatcher = agentFor(env);
  }

  async turn(call: AgentCall): Promise<AgentEnding> {
    const { work, signal } = call;
    const { message } = work.sending;
    if (!message) {
      const opened = { kind: "opened", session: work.session ?? randomUUID(), message: randomUUID() } as const;
      this.#unsent.add(opened.message);
      return opened;
    }
    const followed = { id: work.sending.task };
    let client: Client | undefined;
    try {
      client = await this.#connect(call);
      return await this.#talk(client, call, message, followed);
    } catch (error) {
      if (followed.id && signal.aborted && call.isCalledOff()) {
        const request = { id: followed.id, tenant: "", metadata: undefined };
        await client?.cancelTask(request, { signal: AbortSignal.timeout(CANCEL_LIMIT_MS) }).catch(() => {});
      }
      if (error instanceof TaskNotFoundError) call.report({ type: "released" });
      // A stream that breaks off is a TypeError.
      const isPassing = error instanceof Outage || error instanceof TypeError;
      return { kind: isPassing ? "transient" : "fatal", message: signal.aborted ? "" : messageOf(error) };
    }
  }

  /** Reads its card. Rejects with the cause. */
  async reach(call: Pick<AgentCall, "work" | "signal">): Promise<void> {
    await this.#connect(call);
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  async #connect({ work: { agent }, signal }: Pick<AgentCall, "work" | "signal">): Promise<Client> {
    const { a2a: url = "", tokenEnv } = agent;
    const token = tokenEnv && this.#env[tokenEnv]?.trim();
    if (tokenEnv && !token) throw new Error(`Its token is missing: set the variable ${tokenEnv}.`);
    const send = async (address: URL | string, init: RequestInit = {}): Promise<unknown> => {
      const { origin } = new URL(address);
      if (token && origin !== new URL(url).origin)
        throw new Error(`Its card sends calls to ${origin}, which is not given the token. Name that address in "a2a".`);
      const headers = { ...init.headers, ...(token && { authorization: `Bearer ${token}` }) } as Record<string, string>;
      const response = await fetch(address, { signal, ...init, headers, dispatcher: this.#dispatcher }).catch(
        (error) => {
          throw new Outage(`${origin} cannot be reached: ${messageOf(error.cause ?? error)}.`);
        },
      );
      const { status } = response;
      if (status === 401 || status === 403)
        throw new Error(`It answered ${status}. Give it a valid token with "tokenEnv".`);
      if ([408, 429, 502, 503, 504].includes(status)) throw new Outage(`It answered ${status}.`);
      return response;
    };
    const options = { fetchImpl: send as typeof globalThis.fetch, legacyCompat: { enabled: true } };
    const transports = [new JsonRpcTransportFactory(options), new RestTransportFactory(options)];
    const factory = new ClientFactory({ transports, cardResolver: new DefaultAgentCardResolver(options) });
    return url.endsWith(".json") ? factory.createFromUrl(url, "") : factory.createFromUrl(url.replace(/\/?$/, "/"));
  }

  async #talk(
    client: Client,
    call: AgentCall,
    message: string,
    followed: { id: string | undefined },
  ): Promise<ModelOutcome> {
    const { work, signal, onProgress, report } = call;
    const get = (id: string): Promise<Task> => client.getTask(GetTaskRequest.fromJSON({ id }), { signal });
    let { isAccepted } = work.sending;
    const accept = (remoteTask: string, session: string): void => {
      if (!isAccepted) report({ type: "accepted", remoteTask, session: session || (work.session ?? "") });
      followed.id = remoteTask;
      isAccepted = true;
    };
    /** A service need not store what it streams. */
    const streamed = new Map<string, Artifact>();
    /** Gives an answer that needed no task. */
    const read = async (stream: AsyncIterable<StreamResponse>): Promise<ModelOutcome | undefined> => {
      for await (const { payload } of stream) {
        if (payload?.$case === "message" && !isAccepted) return outcomeOfMessage(payload.value.parts, work.wantsJson);
        if (payload?.$case === "artifactUpdate" && payload.value.artifact) {
          const { artifact, append } = payload.value;
          const begun = append ? streamed.get(artifact.artifactId) : undefined;
          if (begun) begun.parts.push(...artifact.parts);
          else streamed.set(artifact.artifactId, artifact);
        }
        if (payload)
          accept(payload.$case === "task" ? payload.value.id : payload.value.taskId, payload.value.contextId);
        onProgress(payload?.$case === "artifactUpdate" ? textOf(payload.value.artifact?.parts) : "");
        if (payload?.$case === "statusUpdate" && !AT_WORK.includes(payload.value.status?.state ?? 0)) break;
      }
      return undefined;
    };
    // A question may meanwhile have been answered there.
    const isNew = this.#unsent.delete(message) && !work.sending.task;
    const found = isAccepted || isNew ? undefined : await this.#find(client, call, get);
    if (found) accept(found.id, found.contextId);
    const direct = isAccepted ? undefined : await read(client.sendMessageStream(requestOf(work), { signal }));
    if (direct) return direct;
    const { id } = followed;
    if (!id) throw new Outage("It ended its answer without a task or a message.");
    for (let pauseMs = FIRST_POLL_MS, last = ""; ; pauseMs = Math.min(2 * pauseMs, LAST_POLL_MS)) {
      const task = await get(id);
      const artifacts = task.artifacts.length > 0 ? task.artifacts : [...streamed.values()];
      const outcome = isAtWork(task) ? undefined : outcomeOf({ ...task, artifacts }, work.wantsJson);
      if (outcome && outcome.kind !== "reply") report({ type: "released" });
      if (outcome) return outcome;
      if (JSON.stringify(task) !== last) onProgress("");
      last = JSON.stringify(task);
      // Whatever ends the stream, or keeps it from starting, the next look tells how the task stands.
      await read(client.resubscribeTask({ id, tenant: "" }, { signal })).catch(() => {});
      await sleep(pauseMs, undefined, { signal });
    }
  }

  /** The task that a message made, if it arrived before a crash or a broken connection. */
  async #find(
    client: Client,
    { work: { session, sending }, signal, report }: AgentCall,
    get: (id: string) => Promise<Task>,
  ): Promise<Task | undefined> {
    const hasIt = ({ history }: Task): boolean => history.some(({ messageId }) => messageId === sending.message);
    if (sending.task) {
      const task = await get(sending.task);
      return hasIt(task) || task.status?.state !== TaskState.TASK_STATE_INPUT_REQUIRED ? task : undefined;
    }
    const request = ListTasksRequest.fromJSON({ contextId: session, historyLength: 1000, pageSize: 100 });
    const listed = await client
      .listTasks(request, { signal })
      .catch((error) => (error instanceof A2AError ? undefined : Promise.reject(error)));
    const found = listed?.tasks.find(hasIt);
    if (found || listed?.tasks.every(({ history }) => history.length > 0)) return found;
    report({ type: "released" });
    throw new Error(
      "It may have got the task before the connection was lost, and cannot say. Look there, and resume the run to send it again.",
    );
  }
}
