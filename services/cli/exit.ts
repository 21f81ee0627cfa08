import { CommanderError } from "commander";
import { ArtelError, type ErrorCode } from "../../schemas/errors.ts";
import { flush, note, OutputClosed } from "./output.ts";
import { errorText } from "./remedies.ts";

export const EXIT = { ok: 0, failed: 1, usage: 2, waiting: 3, interrupted: 130 } as const;

const EXIT_OF_ERROR: Record<ErrorCode, number> = {
  invalid_team: EXIT.usage,
  invalid_request: EXIT.usage,
  not_found: EXIT.usage,
  conflict: EXIT.usage,
  run_busy: EXIT.usage,
  missing_key: EXIT.usage,
  missing_tool: EXIT.usage,
  workspace_unusable: EXIT.usage,
  unauthorized: EXIT.usage,
  log_damaged: EXIT.usage,
  log_too_new: EXIT.usage,
  fenced: EXIT.failed,
  storage_failed: EXIT.failed,
  unavailable: EXIT.failed,
  overloaded: EXIT.failed,
  over_budget: EXIT.failed,
  interrupted: EXIT.interrupted,
};

/** Tells the person what went wrong, and returns the exit code. */
function report(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  // The reader has all that it wants, as in `artel log r1 | head`.
  if (error instanceof OutputClosed) return EXIT.ok;
  const isExpected = error instanceof ArtelError;
  note(`error: ${errorText(error)}`);
  if (process.env.ARTEL_DEBUG && error instanceof Error) note(String(error.stack));
  else if (!isExpected) note("Nothing that was recorded is lost. Set ARTEL_DEBUG=1 to see where this came from.");
  return isExpected ? EXIT_OF_ERROR[error.code] : EXIT.failed;
}

/** Runs the program, and ends the process once its output is out, whatever sockets or timers are left. */
export async function exitAfter(main: () => Promise<unknown>): Promise<never> {
  const crashed = new Promise<never>((_, reject) => process.once("uncaughtException", reject));
  try {
    await Promise.race([main(), crashed]);
  } catch (error) {
    process.exitCode = report(error);
  }
  const failure = await flush();
  if (failure) {
    note(`error: The output could not be written (${failure.message}). Send it elsewhere, or free some space.`);
    process.exitCode = EXIT.failed;
    await flush();
  }
  return process.exit();
}
