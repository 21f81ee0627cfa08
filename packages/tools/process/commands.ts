import { rm, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { messageOf } from "../../../schemas/errors.ts";
import type { ToolInvocation, ToolOutcome } from "../../core/index.ts";
import type { Hideouts } from "../files/file-access.ts";
import { confined } from "../sandbox/confine.ts";
import { Detector } from "../sandbox/detect.ts";
import type { Engine } from "../sandbox/engine.ts";
import { shareableFolder } from "../sandbox/temporary.ts";
import { fillArgv } from "./argv.ts";
import { type Environment, passedEnvironment, trustedPath, UNATTENDED } from "./environment.ts";
import { announced, execute, outcomeOf } from "./execute.ts";
import type { Group, Groups, Launch } from "./groups.ts";
import { intoCopy } from "./into-copy.ts";
import { keysAmong, withoutCutKeys, withoutKeys } from "./passed-keys.ts";
import { plainText } from "./plain-text.ts";

type Options = Hideouts & { readonly env: Environment };

async function argvOf({ tool, args }: ToolInvocation, scratch: () => Promise<string>): Promise<string[]> {
  if (tool.kind === "command") return fillArgv(tool, args);
  if (tool.kind !== "script") return ["bash", "--norc", "--noprofile", "-c", "--", String(args.command)];
  const file = join(await scratch(), "script");
  await writeFile(file, tool.script.trimStart().replaceAll("\r\n", "\n"), { mode: 0o700 });
  return [file];
}

/** What a program that stays has beside the workspace. */
export interface ProgramHome {
  readonly home: string;
  /** Goes first on its PATH. */
  readonly bin: string;
  /** Variables that it has unless it is passed others of those names. */
  readonly defaults: (isConfined: boolean) => Readonly<Record<string, string>>;
}

/** Starts the program, and resolves once it has ended, with whether it was found. */
export type Attend = (start: () => Group) => Promise<boolean>;

/** Runs `bash`, declared commands and saved scripts. */
export class Commands {
  readonly #options: Options;
  readonly #groups: Groups;
  readonly #detector: Detector;
  readonly #running = new Set<Promise<unknown>>();
  #isClosed = false;

  constructor(options: Options, groups: Groups) {
    this.#options = options;
    this.#groups = groups;
    this.#detector = new Detector(options.env, groups);
  }

  run(invocation: ToolInvocation, folder: string, signal: AbortSignal): Promise<ToolOutcome> {
    return this.#count(this.#run(invocation, folder, signal));
  }

  /** Runs a declared command that is spoken to while it lives, in the same sandbox as any other. */
  keep(invocation: ToolInvocation, folder: string, programHome: ProgramHome, attend: Attend): Promise<ToolOutcome> {
    return this.#count(this.#keep(invocation, folder, programHome, attend));
  }

  async #keep(
    invocation: ToolInvocation,
    folder: string,
    { home, bin, defaults }: ProgramHome,
    attend: Attend,
  ): Promise<ToolOutcome> {
    const { tool, team } = invocation;
    const engine = await this.#engineFor(invocation, folder, true);
    if (engine && "status" in engine) return engine;
    const { command = [], env: names = [] } = tool.kind === "command" ? tool : {};
    const passed = passedEnvironment(this.#options.env, [...team.sandbox.env, ...names]);
    const given = { argv: announced(command), cwd: folder, env: { ...UNATTENDED, ...defaults(!!engine), ...passed } };
    const launch = await intoCopy(given, invocation.workspace, this.#options.data, async () => bin);
    const run = async (cell: Launch): Promise<ToolOutcome> => {
      const isFound = this.#isClosed || (await attend(() => this.#groups.start(cell)));
      return { status: isFound ? "ok" : "broken", output: "" };
    };
    const path = [bin, launch.env.PATH].filter(Boolean).join(delimiter);
    // The profile in its home folder reads the copy.
    const env = { HOME: home, PATH: path, ARTEL_PATH: path };
    if (!engine) return run({ ...launch, env: { ...launch.env, ...env } });
    return confined(
      { engine, hideouts: this.#options, invocation, launch, scratch: bin, more: { env, home, bin } },
      run,
    );
  }

  #count(work: Promise<ToolOutcome>): Promise<ToolOutcome> {
    const running = work
      .catch((error: unknown): ToolOutcome => ({ status: "broken", output: messageOf(error) }))
      .finally(() => this.#running.delete(running));
    this.#running.add(running);
    return running;
  }

  /** Starts nothing more, and resolves once the calls under way have ended and tidied up. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#running);
  }

  /** The engine, nothing if the call is to run unconfined, or the reason why it cannot run. */
  async #engineFor(
    invocation: ToolInvocation,
    folder: string,
    hasOwnHome = false,
  ): Promise<Engine | ToolOutcome | undefined> {
    const { tool, team, workspace, mayRunUnconfined } = invocation;
    const { kind } = team.sandbox;
    if (kind === "none" || (tool.kind === "command" && !tool.sandbox)) return undefined;
    const { env, data, hidden = [] } = this.#options;
    const found = await this.#detector.find(
      team.sandbox,
      await trustedPath(env, [workspace, folder, data, ...hidden]),
      hasOwnHome,
    );
    if (!("missing" in found)) return found;
    if (kind !== "auto")
      return {
        status: "broken",
        output: `The team asks for a sandbox, but ${found.missing}. Set it up, or name another kind under "sandbox".`,
      };
    if (mayRunUnconfined) return undefined;
    const text =
      `There is no sandbox here: ${found.missing}. May this run's commands run unconfined? ` +
      "They could then read and change all that you can, and use the network. `artel doctor` says how to set one up.";
    return { status: "held", topic: "unconfined", text };
  }

  async #run(invocation: ToolInvocation, folder: string, signal: AbortSignal): Promise<ToolOutcome> {
    const { tool, args, team, idempotencyKey, context, traceparent, onOutput } = invocation;
    const engine = await this.#engineFor(invocation, folder);
    if (engine && "status" in engine) return engine;

    const names = [...team.sandbox.env, ...(tool.kind === "command" ? tool.env : [])];
    const env = {
      ...UNATTENDED,
      ...passedEnvironment(this.#options.env, names),
      ARTEL_IDEMPOTENCY_KEY: idempotencyKey,
      // A model writes what `bash` and a script run, and could have them print it.
      ...(tool.kind === "command" && context && { ARTEL_CONTEXT: JSON.stringify(context) }),
      ...(tool.kind === "command" && traceparent && { TRACEPARENT: traceparent }),
    };
    const input = tool.kind === "builtin" ? "" : JSON.stringify(args);
    const keys = keysAmong(names.map((name) => [name, this.#options.env[name]]));
    // Colour codes may split a key, and a redrawn line may keep a part of one.
    const blanked = (text: string): string => withoutKeys(plainText(withoutKeys(text, keys)), keys);
    const show = onOutput && ((text: string): void => onOutput(withoutCutKeys(text, keys)));
    let outcome: ToolOutcome | undefined;
    const run = async (launch: Launch): Promise<ToolOutcome> => {
      if (this.#isClosed) return { status: "broken", output: "The process is stopping." };
      const printed = await execute(this.#groups, launch, input, signal, show);
      const ending = { ...printed, stdout: blanked(printed.stdout), stderr: blanked(printed.stderr) };
      outcome = outcomeOf(ending, { wasStopped: signal.aborted || this.#isClosed, isSandboxed: !!engine }, invocation);
      return outcome;
    };

    let made: string | undefined;
    const scratch = async (): Promise<string> => (made ??= shareableFolder("artel-call-"));
    try {
      const given = { argv: announced(await argvOf(invocation, scratch), engine !== undefined), cwd: folder, env };
      const launch = await intoCopy(given, invocation.workspace, this.#options.data, scratch);
      if (!engine) return await run({ ...launch, looksForJobs: true });
      return await confined({ engine, hideouts: this.#options, invocation, launch, scratch: await scratch() }, run);
    } catch (error) {
      // A failure to tidy up must not pass for a command that never started.
      if (outcome) return outcome;
      throw error;
    } finally {
      if (made) await rm(made, { recursive: true, force: true }).catch(() => {});
    }
  }
}
