import { hasEnded } from "../../../schemas/summary.ts";
import { type GlobalOptions, stopSignal } from "../action.ts";
import { note } from "../output.ts";
import { hasScreen } from "../progress/has-screen.ts";
import { LateDesk } from "../progress/late-desk.ts";
import { watchPlainly } from "../progress/watch.ts";
import { type Ending, follow, type Job, type Starter } from "./follow.ts";
import { reportEnd } from "./report.ts";

/** Shows a turn of work, says how it ended, and returns the exit code. After Escape it becomes a conversation. */
export async function attendTo(options: GlobalOptions, job: Job, start: Starter): Promise<number> {
  const stop = stopSignal();
  if (!hasScreen()) return reportEnd(await follow(options, job, watchPlainly, stop), options, stop.aborted);
  const late = new LateDesk(options);
  let ending: Ending;
  try {
    ending = await follow(options, job, (link) => late.watch(link), stop);
  } catch (error) {
    await late.desk?.close();
    throw error;
  }
  const { desk } = late;
  if (!desk) return reportEnd(ending, options, stop.aborted);
  const { status, output } = ending.summary;
  if (hasEnded(status) && !stop.aborted && (desk.wasStopped || desk.hasMessage)) {
    const conversation = new (await import("./conversation.ts")).Conversation(options, desk, stop, start);
    await conversation.ended(job, ending);
    return conversation.hold();
  }
  await desk.close();
  note("");
  const isOutputSeen = process.stdout.isTTY && typeof output === "string" && desk.hasShown(output);
  return reportEnd({ ...ending, isOutputSeen }, options, stop.aborted);
}
