import { once } from "node:events";
import { PassThrough, Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { ndJsonStream, type Stream } from "@agentclientprotocol/sdk/unstable";
import { excerpt } from "../../core/text.ts";
import type { AgentProgram } from "../../runtime/ports.ts";
import type { ToolRunner } from "../../tools/index.ts";
import type { ProgramHome } from "../../tools/process/commands.ts";
import { withoutMark } from "../../tools/process/execute.ts";
import type { Group } from "../../tools/process/groups.ts";
import { plainText } from "../../tools/process/plain-text.ts";

const TAIL_CHARS = 2000;
/** To save its session in, once its input is closed. */
const EXIT_GRACE_MS = 500;
/** Some agents print a banner before they speak. */
const JUNK_GRACE_MS = 10_000;

/** An agent's process, and the stream of messages to and from it. */
export class Program {
  readonly stream: Stream;
  /** Resolves once it has ended, and the sandbox has been tidied. */
  readonly gone: Promise<void>;
  #fate = "";
  #stderr = "";
  #stdout = "";
  #junkTimer: NodeJS.Timeout | undefined;
  #group: Group | undefined;
  #isEnding = false;
  readonly #input = new PassThrough();

  constructor({ invocation, folder }: AgentProgram, programHome: ProgramHome, keep: ToolRunner["keep"]) {
    const output = new PassThrough();
    // The SDK answers a line that is no message with an error that has no id.
    const sink = new WritableStream<Uint8Array>({
      write: (bytes) => {
        if (Buffer.from(bytes.subarray(0, 40)).includes('"id":null')) this.#onJunk();
        else if (!this.#isEnding) this.#input.write(bytes);
      },
    });
    const { readable, writable } = ndJsonStream(sink, Readable.toWeb(output) as ReadableStream<Uint8Array>);
    const heard = new TransformStream({
      transform: (message, stream) => {
        if (!("jsonrpc" in message)) return this.#onJunk();
        this.#junkTimer = void clearTimeout(this.#junkTimer);
        stream.enqueue(message);
      },
    });
    this.stream = { writable, readable: readable.pipeThrough(heard) };
    this.gone = keep(invocation, folder, programHome, (group) => this.#attend(group, output)).then((outcome) => {
      if (outcome.status === "held")
        this.#fate = "There is no sandbox here. Set one up, or give the team `sandbox: none` to do without.";
      else if (outcome.status !== "ok") this.#fate = `${this.#fate} ${outcome.output}`.trim();
      clearTimeout(this.#junkTimer);
      output.end();
    });
  }

  /** Why it is gone, if it went by itself. */
  get fate(): string {
    return this.#fate;
  }

  get lastWords(): string {
    const printed = plainText(withoutMark(this.#stderr)).trim();
    return printed && `The end of its standard error:\n${printed}`;
  }

  async end(): Promise<void> {
    if (!this.#isEnding) this.#input.end();
    this.#isEnding = true;
    await Promise.race([this.gone, sleep(EXIT_GRACE_MS)]);
    this.#group?.end();
    await this.gone;
  }

  async #attend(start: () => Group, output: PassThrough): Promise<boolean> {
    if (this.#isEnding) return true;
    this.#group = start();
    const { leader } = this.#group;
    this.#input.pipe(leader.stdin);
    leader.stdout.pipe(output, { end: false });
    leader.stdout.on("data", (bytes: Buffer) => {
      this.#stdout = bytes.subarray(-TAIL_CHARS).toString();
    });
    leader.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-TAIL_CHARS);
    });
    const closed = once(leader, "close").catch(() => {});
    const [code, signal] = await once(leader, "exit");
    if (!this.#isEnding) this.#fate ||= signal ? `It was ended by ${signal}.` : `It exited with code ${code}.`;
    // A process that has left its session may still hold the pipes.
    await Promise.race([closed, sleep(EXIT_GRACE_MS, undefined, { ref: false })]);
    for (const pipe of [leader.stdout, leader.stderr]) pipe.destroy();
    return code !== 127;
  }

  #onJunk(): void {
    const printed = excerpt(plainText(this.#stdout), 300);
    this.#junkTimer ??= setTimeout(() => {
      this.#fate ||= `It printed something that is not the Agent Client Protocol: ${printed}\nIt may need a flag or an adapter to speak that.`;
      this.#group?.end();
    }, JUNK_GRACE_MS);
  }
}
