import { setTimeout as sleep } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk/unstable";
import { messageOf } from "../../../schemas/errors.ts";
import { own } from "../../../schemas/json.ts";
import type { AgentWork, ModelReply } from "../../core/index.ts";
import { excerpt } from "../../core/text.ts";
import { PERMISSION } from "../../core/toolset/builtins.ts";
import type { AgentCall, AgentProgram } from "../../runtime/ports.ts";
import type { ToolRunner } from "../../tools/index.ts";
import { defaultsFor } from "./defaults.ts";
import { Program } from "./program.ts";
import { AUTH_REQUIRED, signedIn } from "./sign-in.ts";
import { type Answer, openToolSocket, type ToolSocket } from "./tool-socket.ts";
import { Updates } from "./updates.ts";
import { tokensOf } from "./usage.ts";

const CANCEL_GRACE_MS = 300;
/** Some agents end their turn before they have sent all their text. It is whole after so long a silence. */
const LATE_TEXT_MS = 500;
const TAKEN: Answer = {
  isOk: true,
  text: "The team has your call. Stop here: you will be told if there is more to do.",
};
const FINISH = { end_turn: "stop", max_tokens: "length", max_turn_requests: "length", refusal: "refusal" } as const;

/** A call of the agent's that the run must answer. */
interface Asked {
  readonly name: string;
  readonly arguments: string;
  answer(answer: Answer): void;
}

/** One process of an agent, with one session. A prompt is cut into turns wherever the agent calls on the team. */
export class Session {
  id = "";
  canLoad = false;
  #work: AgentWork;
  readonly #folder: string;
  readonly #parts: Promise<{ toolSocket: ToolSocket; program: Program; agent: acp.ClientContext }>;
  #program: Program | undefined;
  #name: string | undefined;
  #takesPictures = false;
  #wasPrompted = false;
  #call: AgentCall | undefined;
  #updates = new Updates();
  #chunks = 0;
  /** What came between two turns. */
  readonly #unheard: acp.SessionUpdate[] = [];
  #prompting: Promise<ModelReply> | undefined;
  readonly #asked: Asked[] = [];
  #onAsked: () => void = () => {};
  #isEnding = false;

  constructor(work: AgentWork, place: AgentProgram, home: string, keep: ToolRunner["keep"]) {
    this.#work = work;
    this.#folder = place.folder;
    this.#parts = openToolSocket(
      () => this.#work.tools,
      (name, args) => this.#ask(name, args),
    ).then((toolSocket) => {
      const program = new Program(
        place,
        { home, bin: toolSocket.folder, defaults: (isConfined) => defaultsFor(work.agent, isConfined) },
        keep,
      );
      this.#program = program;
      const { agent } = acp
        .client({ name: "artel" })
        .onNotification(acp.methods.client.session.update, ({ params }) => this.#hear(params))
        .onRequest(acp.methods.client.session.requestPermission, ({ params }) => this.#permit(params))
        .connect(program.stream);
      return { toolSocket, program, agent };
    });
  }

  get isBusy(): boolean {
    return this.#prompting !== undefined;
  }

  /** One that died before its first prompt is not replaced, or it might be for ever. */
  canTake({ answer, speaker }: AgentWork): boolean {
    if (this.isBusy) return !!answer && speaker === this.#work.speaker;
    return !this.#wasPrompted || !this.#program?.fate;
  }

  /** Loads the task's session, or else makes a new one. */
  async open({ work: { session: sessionId }, signal }: AgentCall): Promise<void> {
    const { toolSocket, agent } = await this.#parts;
    const { initialize, session } = acp.methods.agent;
    const {
      protocolVersion,
      agentCapabilities: can,
      authMethods,
      agentInfo,
    } = await this.#until(
      agent.request(initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} }),
      signal,
    );
    if (protocolVersion !== acp.PROTOCOL_VERSION)
      throw new Error(
        `It speaks version ${protocolVersion} of the protocol, and Artel version ${acp.PROTOCOL_VERSION}.`,
      );
    this.canLoad = !!can?.loadSession;
    this.#takesPictures = !!can?.promptCapabilities?.image;
    this.#name = agentInfo?.name;
    const place: acp.NewSessionRequest = {
      cwd: this.#folder,
      mcpServers: [{ name: "artel", command: toolSocket.command, args: ["--mcp"], env: [] }],
    };
    const ways = authMethods ?? [];
    const load = (id: string): Promise<string | undefined> =>
      signedIn(agent, ways, () => agent.request(session.load, { ...place, sessionId: id })).then(
        () => id,
        () => undefined,
      );
    const loaded = sessionId && this.canLoad ? await this.#until(load(sessionId), signal) : undefined;
    const begin = (): Promise<acp.NewSessionResponse> => agent.request(session.new, place);
    const id: unknown = loaded ?? (await this.#until(signedIn(agent, ways, begin), signal))?.sessionId;
    if (typeof id !== "string")
      throw new Error(
        `Its "sessionId" is ${excerpt(String(JSON.stringify(id)), 100)}, and the protocol demands a string.`,
      );
    this.id = id;
  }

  async talk(call: AgentCall): Promise<ModelReply> {
    const { work, signal } = call;
    this.#call = call;
    this.#work = work;
    try {
      for (const update of this.#unheard.splice(0)) this.#updates.take(update, call);
      if (this.#prompting && work.answer) {
        this.#work = { ...work, permission: undefined };
        this.#asked.shift()?.answer(work.answer);
      } else this.#prompting = this.#prompt(work);
      const asked = new Promise<void>((resolve) => {
        this.#onAsked = resolve;
        if (this.#asked.length > 0) resolve();
      });
      const reply = await this.#until(Promise.race([asked, this.#prompting]), signal);
      const [first] = this.#asked;
      if (first && !reply)
        return { kind: "reply", text: "", calls: [{ name: first.name, arguments: first.arguments }], finish: "stop" };
      this.#prompting = undefined;
      for (const { answer } of this.#asked.splice(0)) answer({ ...TAKEN, isOk: false });
      return reply as ModelReply;
    } finally {
      this.#call = undefined;
    }
  }

  async end(): Promise<void> {
    this.#isEnding = true;
    const { toolSocket, program, agent } = await this.#parts;
    for (const { answer } of this.#asked.splice(0)) answer(TAKEN);
    if (this.#prompting) {
      void agent.notify(acp.methods.agent.session.cancel, { sessionId: this.id }).catch(() => {});
      await Promise.race([this.#prompting.catch(() => {}), sleep(CANCEL_GRACE_MS)]);
    }
    await program.end();
    await toolSocket.close();
  }

  explain(error: unknown, wasAborted: boolean): string {
    const { fate = "", lastWords = "" } = this.#program ?? {};
    const { code, data } = error instanceof acp.RequestError ? error : { code: undefined, data: undefined };
    const said = `${messageOf(error)}${data ? ` ${JSON.stringify(data).slice(0, 500)}` : ""}`;
    const cause =
      code === AUTH_REQUIRED
        ? `It wants a login (${said}). Its home folder is its own, so give it its key with agent.env, or its settings with agent.files.`
        : fate || (wasAborted ? "" : said);
    return [cause, lastWords].filter(Boolean).join(" ");
  }

  async #prompt({ prompt: text, media }: AgentWork): Promise<ModelReply> {
    this.#updates = new Updates();
    this.#wasPrompted = true;
    const blocks = media.map(
      ({ media: { mediaType: mimeType, base64: data }, text: words, name = "A picture" }): acp.ContentBlock => {
        if (words !== undefined) return { type: "text", text: `${name}:\n${words}` };
        return this.#takesPictures
          ? { type: "image", mimeType, data }
          : { type: "text", text: `[${name} cannot be shown to you.]` };
      },
    );
    const { agent } = await this.#parts;
    const prompt = [{ type: "text" as const, text }, ...blocks];
    const ending = await agent.request(acp.methods.agent.session.prompt, { sessionId: this.id, prompt });
    const { stopReason = "", usage } = ending ?? {};
    if (stopReason === "cancelled") throw new Error("It called its own work off.");
    const finish = own(FINISH, stopReason);
    if (!finish)
      throw new Error(`Its turn ended with the stop reason ${JSON.stringify(stopReason)}, which ACP does not have.`);
    await this.#hearOut();
    return { kind: "reply", text: this.#updates.text, calls: [], finish, usage: tokensOf(usage, this.#name) };
  }

  async #hearOut(): Promise<void> {
    for (let heard = -1; heard !== this.#chunks && !this.#isEnding; ) {
      heard = this.#chunks;
      await sleep(LATE_TEXT_MS);
      // A busy process runs its timers before it reads what has come meanwhile.
      await sleep(1);
    }
  }

  /** A session that is being loaded says all its history again, which is not heard. */
  #hear({ sessionId, update }: acp.SessionNotification): void {
    if (sessionId !== this.id || !this.#prompting) return;
    if (update.sessionUpdate === "agent_message_chunk") this.#chunks += 1;
    if (this.#call) this.#updates.take(update, this.#call);
    else this.#unheard.push(update);
  }

  async #permit({ toolCall, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    const { agent, permission } = this.#work;
    const args = this.#updates.callOf(toolCall);
    // Its process was ended while a person decided, so it has to ask again.
    const isDecided = permission?.asked === JSON.stringify(args);
    if (isDecided) this.#work = { ...this.#work, permission: undefined };
    const { isOk } = !agent.approval ? { isOk: true } : isDecided ? permission : await this.#ask(PERMISSION, args);
    const wanted = isOk ? ["allow_once", ...(agent.approval ? [] : ["allow_always"])] : ["reject_once"];
    const [chosen] = wanted.flatMap((kind) => options.filter((option) => option.kind === kind));
    return {
      outcome:
        chosen && !this.#isEnding ? { outcome: "selected", optionId: chosen.optionId } : { outcome: "cancelled" },
    };
  }

  #ask(name: string, args: unknown): Promise<Answer> {
    if (!this.#prompting || this.#isEnding) return Promise.resolve({ isOk: false, text: "Your turn is over." });
    return new Promise((answer) => {
      this.#asked.push({ name, arguments: JSON.stringify(args), answer });
      this.#onAsked();
    });
  }

  #until<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
    return new Promise((resolve, reject) => {
      const stop = (): void => reject(signal.reason);
      if (signal.aborted) stop();
      signal.addEventListener("abort", stop);
      work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
    });
  }
}
