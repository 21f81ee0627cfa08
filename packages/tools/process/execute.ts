import { messageOf } from "../../../schemas/errors.ts";
import type { ToolInvocation, ToolOutcome } from "../../core/index.ts";
import { isConfined } from "../../core/team/guarded.ts";
import { Capture, cappedOutput } from "../output.ts";
import { codeOf } from "../refusal.ts";
import type { Group, Groups, Launch } from "./groups.ts";
import { LEFT_JOBS, RUN_AND_MARK_JOBS } from "./jobs.ts";
import { showEnd } from "./live-output.ts";
import { hasNetwork, OFFLINE_NOTE, seemsOffline } from "./offline.ts";
import { withoutPassedTests } from "./passes.ts";
import { plainText } from "./plain-text.ts";

/** How long to wait for output after a program has exited, if one that left its session still holds the pipes. */
const DRAIN_MS = 200;
const NOT_DONE_CODE = 64;
/** A shell or a sandbox reports a signal as this plus its number. */
const FIRST_SIGNAL_CODE = 128;
const STARTED = "[artel: started]";
const JOBS_NOTE =
  "[The command left a background job running, which was killed when it exited. Start a job and use it, or `wait` for it, in one command.]";

/**
 * The last step before the program, inside the sandbox if there is one. Its mark tells a program that failed from one
 * that never ran, which an exit code cannot.
 */
const ANNOUNCE = `
case $1 in */*) [ -f "$1" ] && [ -x "$1" ] ;; *) command -v -- "$1" >/dev/null ;; esac ||
  { printf '%s was not found, or is not executable.\\n' "$1" >&2; exit 127; }
printf %s '${STARTED}' >&2; unset PWD OLDPWD`;

export const withoutMark = (stderr: string): string => stderr.replace(STARTED, "").replace(LEFT_JOBS, "");

export function announced(argv: readonly string[], isSandboxed = false): string[] {
  return ["/bin/sh", "-c", `${ANNOUNCE}\n${isSandboxed ? RUN_AND_MARK_JOBS : 'exec "$@"'}`, "artel", ...argv];
}

/** What became of a program that was `announced`. */
export interface Ending {
  readonly hasStarted: boolean;
  readonly code: number | null;
  readonly signal: string | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly leftJobs: boolean;
}

function neverStarted(error: unknown): Ending {
  const stderr = codeOf(error) === "E2BIG" ? "Its arguments are too long. Pass long text in a file." : messageOf(error);
  return { hasStarted: false, code: null, signal: null, stdout: "", stderr, leftJobs: false };
}

type OnOutput = ToolInvocation["onOutput"];

function watch(group: Group, input: string, abort: AbortSignal, onOutput: OnOutput): Promise<Ending> {
  const { leader, end } = group;
  return new Promise((resolve) => {
    leader.once("error", (error) => resolve(neverStarted(error)));
    if (leader.pid === undefined) return;
    const stdout = new Capture();
    const stderr = new Capture();
    let drain: NodeJS.Timeout | undefined;
    const stopReading = (): void => {
      for (const stream of [leader.stdin, leader.stdout, leader.stderr]) stream.destroy();
    };
    abort.addEventListener("abort", end);
    leader.stdout.on("data", (chunk: Buffer) => stdout.add(chunk));
    leader.stderr.on("data", (chunk: Buffer) => stderr.add(chunk));
    const stopShowing =
      onOutput && showEnd([leader.stdout, leader.stderr], (text) => onOutput(plainText(withoutMark(text))));
    leader.stdin.end(input);
    leader.once("exit", () => {
      // Timers run before reads, so a busy process gets one more round in which to read what is waiting.
      drain = setTimeout(() => setImmediate(stopReading), DRAIN_MS);
    });
    leader.once("close", async (code, signal) => {
      clearTimeout(drain);
      stopShowing?.();
      abort.removeEventListener("abort", end);
      const errors = stderr.text();
      const hasStarted = errors.includes(STARTED);
      const leftJobs = (await group.leftJobs) || errors.includes(LEFT_JOBS);
      resolve({ hasStarted, code, signal, stdout: stdout.text(), stderr: withoutMark(errors), leftJobs });
    });
  });
}

/** Runs a program to its end, or until aborted. */
export async function execute(
  groups: Groups,
  launch: Launch,
  input: string,
  abort: AbortSignal,
  onOutput?: OnOutput,
): Promise<Ending> {
  try {
    abort.throwIfAborted();
    if (launch.argv.some((part) => part.includes("\0"))) throw new Error("An argument holds a NUL character.");
    return await watch(groups.start(launch), input, abort, onOutput);
  } catch (error) {
    return neverStarted(error);
  }
}

const lessFinalNewline = (text: string): string => text.replace(/\r?\n$/, "");
const lines = (...parts: string[]): string =>
  cappedOutput(parts.map(plainText).map(lessFinalNewline).filter(Boolean).join("\n"));

/** A command says so with 64. One that cannot reach the network has done nothing outside, unless it was killed or crashed. */
function isNotDone({ code }: Ending, isSandboxed: boolean, { tool, team }: ToolInvocation): boolean {
  if (tool.kind !== "command" || code === null) return false;
  return code === NOT_DONE_CODE || (isSandboxed && isConfined(team, tool) && code < FIRST_SIGNAL_CODE);
}

/** The result of a tool step is data, and stays whole. */
function forCaller(output: string, { tool, args, role }: ToolInvocation): string {
  if (role === undefined || tool.kind === "script") return output;
  return withoutPassedTests(tool.kind === "command" ? tool.command.join(" ") : String(args.command), output);
}

export function outcomeOf(
  ending: Ending,
  { wasStopped, isSandboxed }: { readonly wasStopped: boolean; readonly isSandboxed: boolean },
  invocation: ToolInvocation,
): ToolOutcome {
  const { tool, role } = invocation;
  const { hasStarted, code, signal } = ending;
  const stdout = forCaller(ending.stdout, invocation);
  const stderr = forCaller(ending.stderr, invocation);
  if (wasStopped) return { status: "unknown", output: hasStarted ? lines(stdout, stderr) : "" };
  if (!hasStarted) return { status: "broken", output: lines(`The command could not be started. ${stderr}`) };
  // A shell's exit code is only that of its last command: an earlier one may have failed.
  const errors = code !== 0 || tool.kind === "builtin" ? stderr : "";
  // The result of a tool step may be data, which a note would spoil.
  const note = ending.leftJobs && (code !== 0 || role !== undefined) ? JOBS_NOTE : "";
  const couldAsk = isSandboxed && tool.kind === "builtin" && role !== undefined && !hasNetwork(invocation);
  const advice = couldAsk && seemsOffline([stdout, stderr], code !== 0) ? OFFLINE_NOTE : "";
  if (code === 0) return { status: "ok", output: lines(stdout, errors, note, advice) };
  return {
    status: "failed",
    output: lines(signal ? `Ended by ${signal}.` : `Exit code ${code}.`, stdout, errors, note, advice),
    ...(isNotDone(ending, isSandboxed, invocation) && { notDone: true }),
  };
}
