import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import type { Place } from "../../core/index.ts";
import type { ToRunPath } from "../../workspaces/branches/record.ts";
import { isWithin } from "../../workspaces/paths.ts";
import { lookAt, resolveLinks } from "../files/paths.ts";
import { Capture } from "../output.ts";
import { type Environment, trustedPath } from "../process/environment.ts";
import { announced, withoutMark } from "../process/execute.ts";
import type { Group, Groups, Launch } from "../process/groups.ts";
import { type Link, MAX_MESSAGE_BYTES } from "./link.ts";
import type { Settings } from "./settings.ts";

/** How long a server has to exit once its input is closed, and again after SIGTERM. */
const EXIT_GRACE_MS = 300;
const STDERR_BYTES = 2000;

/** The SDK's own stdio transport ends only the process that it started, and nothing if its owner is killed. */
class GroupTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the server is gone. */
  fate = "";
  readonly stderr = new Capture(STDERR_BYTES);
  readonly #startGroup: () => Group;
  readonly #unfinished: Buffer[] = [];
  #unfinishedBytes = 0;
  #group: Group | undefined;
  #gone: Promise<void> = Promise.resolve();

  constructor(groups: Groups, launch: Launch) {
    this.#startGroup = () => groups.start(launch);
  }

  async start(): Promise<void> {
    this.#group = this.#startGroup();
    const { leader } = this.#group;
    this.#gone = new Promise<void>((resolve) => {
      leader.once("close", resolve).once("error", (error) => {
        this.fate ||= `${error.message}.`;
        resolve();
      });
      leader.once("exit", (code, signal) => {
        this.fate ||= signal ? `It was ended by ${signal}.` : `It exited with code ${code}.`;
        // A process that has left the session may still hold the pipes.
        setTimeout(resolve, EXIT_GRACE_MS).unref();
      });
    }).then(() => {
      for (const stream of [leader.stdin, leader.stdout, leader.stderr]) stream?.destroy();
      this.onclose?.();
    });
    leader.stderr.on("data", (chunk: Buffer) => this.stderr.add(chunk));
    leader.stdout.on("data", (chunk: Buffer) => this.#receive(chunk));
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#group?.leader.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    if (!this.#group) return;
    const { leader, end } = this.#group;
    const timers = [setTimeout(() => leader.kill(), EXIT_GRACE_MS), setTimeout(end, 2 * EXIT_GRACE_MS)];
    leader.stdin.end();
    await this.#gone;
    timers.forEach(clearTimeout);
  }

  /** The SDK's reader copies all that it holds for each chunk, which takes seconds on a large message. */
  #receive(chunk: Buffer): void {
    let from = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", from)) {
      const line = Buffer.concat([...this.#unfinished.splice(0), chunk.subarray(from, end)]).toString();
      this.#unfinishedBytes = 0;
      from = end + 1;
      try {
        this.onmessage?.(deserializeMessage(line));
      } catch {
        // Many servers print a banner or a log line among their messages.
      }
    }
    this.#unfinishedBytes += chunk.length - from;
    if (this.#unfinishedBytes <= MAX_MESSAGE_BYTES) {
      this.#unfinished.push(chunk.subarray(from));
      return;
    }
    this.fate ||= `It sent a message of more than ${MAX_MESSAGE_BYTES} bytes, and was stopped.`;
    this.#group?.end();
  }
}

/** The team file's folder, unless agents can write there. */
async function teamFolder({ team, workspace }: Place, toRunPath: ToRunPath): Promise<string | undefined> {
  if (team.file === undefined) return undefined;
  const folder = await resolveLinks(toRunPath(dirname(team.file)));
  return (await lookAt(folder)) && !isWithin(await resolveLinks(workspace), folder) ? folder : undefined;
}

/** Unless its settings say so, neither its folder nor its PATH lies in the workspace, where `npx` or `python -m` would pick up an agent's files. */
export async function stdioLink(
  server: Settings,
  place: Place,
  toRunPath: ToRunPath,
  env: Environment,
  groups: Groups,
): Promise<Link> {
  const PATH = (await trustedPath(env, [place.workspace])).join(delimiter) || "/usr/bin:/bin";
  const beside = server.cwd ?? (await teamFolder(place, toRunPath));
  const cwd = beside ?? (await mkdtemp(join(tmpdir(), "artel-mcp-")));
  const launch = { argv: announced(server.command ?? []), cwd, env: { ...server.env, PATH, ...server.ownEnv } };
  const transport = new GroupTransport(groups, launch);
  return {
    transport,
    secrets: server.secrets,
    // Older servers may exit on a probe or ignore it, and silence cannot be told from a slow start.
    bearsProbe: false,
    lastWords() {
      const printed = withoutMark(transport.stderr.text()).trim();
      const isLost = !beside && /not found|cannot find|no such file/i.test(printed);
      const hint = isLost ? "It starts in an empty folder, so give its files by absolute paths." : "";
      return [transport.fate, hint, printed && `It printed:\n${printed}`].filter(Boolean).join(" ");
    },
    wasNotDelivered: () => false,
    async end() {
      await transport.close();
      if (!beside) await rm(cwd, { recursive: true, force: true });
    },
  };
}
