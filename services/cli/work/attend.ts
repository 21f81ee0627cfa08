import { hasEnded } from "../../../schemas/summary.ts";
import { type GlobalOptions, stopSignal } from "../action.ts";
import { note } from "../output.ts";
import { hasScreen } from "../progress/has-screen.ts";
import { LateTerminal } from "../progress/late-terminal.ts";
import { watchPlainly } from "../progress/watch.ts";
import { type Ending, follow, type Job, type Starter } from "./follow.ts";
import { reportEnd } from "./report.ts";

/** Shows a turn of work, says how it ended, and returns the exit code. After Escape it becomes a conversation. */
export async function attendTo(options: GlobalOptions, job: Job, start: Starter): Promise<number> {
  const stop = stopSignal();
  if (!hasScreen()) return reportEnd(await follow(options, job, watchPlainly, stop), options, stop.aborted);
  const late = new LateTerminal(options);
  let ending: Ending;
  try {
    ending = await follow(options, job, (link) => late.watch(link), stop);
  } catch (error) {
    await late.terminal?.close();
    throw error;
  }
  const { terminal } = late;
  if (!terminal) return reportEnd(ending, options, stop.aborted);
  const { summary, reply } = ending;
  if (hasEnded(summary.status) && !stop.aborted && (terminal.wasStopped || terminal.hasMessage)) {
    const conversation = new (await import("./conversation.ts")).Conversation(options, terminal, stop, start);
    await conversation.ended(job, ending);
    return conversation.hold();
  }
  await terminal.close();
  note("");
  const isReplySeen = process.stdout.isTTY && reply !== undefined && terminal.hasShown(reply);
  return reportEnd({ ...ending, isReplySeen }, options, stop.aborted);
}
