import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { PassThrough, type Writable } from "node:stream";
import { ArtelError } from "../../../schemas/errors.ts";
import { isWithin } from "../paths.ts";

const TIMEOUT_MS = 10 * 60_000;
/** The reader sets the pace, and may be a person at a pager. */
const READING_TIMEOUT_MS = 24 * 60 * 60_000;
const SHOWN_ERROR_CHARS = 2000;

/** Each of these could name a program, and that program could be a file that an agent wrote. */
const RUN_NOTHING = {
  "core.hooksPath": devNull,
  "core.fsmonitor": "false",
  "commit.gpgSign": "false",
  "protocol.allow": "never",
  "submodule.recurse": "false",
};

/** A caller's other `GIT_` variables, as inside a hook, would point git at another repository or index. */
const PASSED_VARIABLES = /^GIT_((AUTHOR|COMMITTER)_(NAME|EMAIL)|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$|^(?!GIT_)/;

export interface GitOptions {
  readonly cwd: string;
  readonly env?: Readonly<Record<string, string>>;
  readonly config?: Readonly<Record<string, string>>;
  readonly input?: Buffer | string;
  /** For a command that answers through its exit code. */
  readonly mayFail?: boolean;
  readonly timeoutMs?: number | undefined;
  /** Gets the output, which is then not kept. Closing it stops git. */
  readonly output?: Writable;
}

export interface GitResult {
  readonly ok: boolean;
  /** One character for each byte, so that any file name or content passes through unharmed. */
  readonly bytes: string;
  /** The output as text, without its last line break. */
  readonly text: string;
  readonly error: string;
}

export type Git = (args: readonly string[], options: GitOptions) => Promise<GitResult>;

/** `npm run` and virtual environments put folders of the workspace on the path, and agents write there. */
function findProgram(workspace: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !isWithin(resolve(workspace), resolve(folder)))
    .map((folder) => join(folder, process.platform === "win32" ? "git.exe" : "git"))
    .find((path) => existsSync(path));
}

function environment({ env, config }: GitOptions): NodeJS.ProcessEnv {
  const settings = Object.entries({ ...RUN_NOTHING, ...config });
  return Object.fromEntries([
    ...Object.entries(process.env).filter(([name]) => PASSED_VARIABLES.test(name)),
    ...Object.entries({ LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", ...env }),
    ["GIT_CONFIG_COUNT", String(settings.length)],
    ...settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]),
  ]);
}

export const gitFailure = (command: string, detail: string): ArtelError =>
  new ArtelError("workspace_unusable", `git ${command} failed: ${detail}`, "Mend that, then resume the run.");

function run(program: string, args: readonly string[], options: GitOptions): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const command = args[0] ?? "";
    // In a group of its own, git outlives a Ctrl-C or a kill of ours by a moment, and so leaves no lock file behind.
    const child = spawn(program, ["-c", "core.fsmonitor=false", "-c", `core.hooksPath=${devNull}`, ...args], {
      cwd: options.cwd,
      env: environment(options),
      detached: process.platform !== "win32",
    });
    const timer = setTimeout(() => child.kill(), options.timeoutMs ?? TIMEOUT_MS).unref();
    const chunks: Buffer[] = [];
    let error = "";
    child.on("error", (cause) => reject(gitFailure(command, `${cause.message}.`)));
    if (options.output) child.stdout.pipe(options.output, { end: false });
    else child.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
    options.output?.once("close", () => {
      child.stdout.destroy();
      child.kill();
    });
    child.stderr.on("data", (chunk: Buffer) => {
      error = `${error}${chunk}`.slice(-SHOWN_ERROR_CHARS);
    });
    // If it stops reading, its exit code says why.
    child.stdin.on("error", () => {}).end(options.input);
    child.on("close", (code, signal) => {
      clearTimeout(timer);
      if (child.killed) {
        reject(gitFailure(command, "it took too long."));
        return;
      }
      if (signal || (code !== 0 && !options.mayFail)) {
        reject(gitFailure(command, error.trim() || `it ended with ${signal ?? code}.`));
        return;
      }
      const output = Buffer.concat(chunks);
      resolve({
        ok: code === 0,
        bytes: output.toString("latin1"),
        error: error.trim(),
        get text(): string {
          return output.toString().replace(/\n$/, "");
        },
      });
    });
  });
}

/** Undefined if git is not installed. */
export function gitFor(workspace: string): Git | undefined {
  const program = findProgram(workspace);
  return program === undefined ? undefined : (args, options) => run(program, args, options);
}

/** For work that can partly do without git. */
export const gitOrRefusal = (workspace: string): Git =>
  gitFor(workspace) ??
  (() => Promise.reject(new ArtelError("workspace_unusable", "Git is not installed.", "Install it.")));

/** A command's output, which git makes only as fast as it is read. */
export async function* outputOf(
  start: (options: Pick<GitOptions, "output" | "timeoutMs">) => Promise<GitResult>,
): AsyncGenerator<Buffer, void> {
  const output = new PassThrough();
  start({ output, timeoutMs: READING_TIMEOUT_MS }).then(
    () => output.end(),
    (error) => output.destroy(error),
  );
  yield* output;
}

export const fields = ({ bytes }: GitResult): string[] => bytes.split("\0").slice(0, -1);

export const asInput = (items: readonly string[]): Buffer =>
  Buffer.from(items.map((item) => `${item}\0`).join(""), "latin1");
