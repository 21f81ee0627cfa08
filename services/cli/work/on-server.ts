import { setTimeout as sleep } from "node:timers/promises";
import type { RemoteRuns } from "../../../packages/client/index.ts";
import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import type { Brief, Event } from "../../../schemas/types.ts";
import { stopSignal } from "../action.ts";
import { openServer } from "../open-runs.ts";
import { watch } from "../progress/watch.ts";
import { teamName } from "../team-options.ts";
import type { WorkOptions } from "./index.ts";
import { reportEnd } from "./report.ts";

type ServerOptions = WorkOptions & { readonly server: string };

const POLL_MS = 200;
/** A minute, which outlasts a worker's takeover. */
const MAX_UPTAKE_POLLS = 300;

async function eventsOf(runs: RemoteRuns, run: string, after: number): Promise<Event[]> {
  const events: Event[] = [];
  try {
    for await (const event of runs.events(run, { after })) events.push(event);
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
  }
  return events;
}

/** Until a worker has taken up the resumption of a failed run, following it would only find its old end. */
async function awaitUptake(runs: RemoteRuns, run: string, after: number): Promise<void> {
  for (let polls = 0; polls < MAX_UPTAKE_POLLS; polls++) {
    if ((await eventsOf(runs, run, after)).length > 0) return;
    await sleep(POLL_MS);
  }
  const problem = `The server has recorded the command, but no worker has taken run ${run} up.`;
  throw new ArtelError("unavailable", problem, "Check that one is running.");
}

/** Shows the run until it ends, or waits for a person who is not there. Stopping this leaves the run going. */
async function follow(
  runs: RemoteRuns,
  options: ServerOptions,
  run: string,
  history: readonly Event[],
): Promise<number> {
  const stop = stopSignal();
  const leaving = new AbortController();
  stop.addEventListener("abort", () => leaving.abort());
  const watcher = await watch({ submit: (reply) => runs.submit(reply), onUnattended: () => leaving.abort() });
  watcher.opened(history);
  runs.onSignal(run, (signal) => watcher.signalled(signal));

  // Only the server knows where a batch ends, and within one a run can seem to wait.
  let hasAsked = history.some(({ type }) => type === "person.asked");
  let mayWait = hasAsked;
  const isWaiting = (): Promise<boolean> =>
    runs.summary(run).then(
      ({ status }) => status === "waiting",
      () => false,
    );
  const poll = setInterval(async () => {
    if (watcher.canAsk || !mayWait) return;
    mayWait = false;
    if (await isWaiting()) leaving.abort();
  }, POLL_MS);

  try {
    for await (const event of runs.events(run, { after: history.length, follow: true, signal: leaving.signal })) {
      watcher.committed([event]);
      hasAsked ||= event.type === "person.asked";
      mayWait = hasAsked;
    }
  } finally {
    clearInterval(poll);
    watcher.close();
  }
  return reportEnd(await runs.summary(run), options, stop.aborted);
}

export async function startOnServer(options: ServerOptions, id: string, brief: Brief): Promise<number> {
  const team = await teamName(options.team);
  const runs = await openServer(options.server, options.data);
  const history = options.id === undefined ? [] : await eventsOf(runs, id, 0);
  const files =
    options.attach && (await (await import("../../../packages/sdk/attachments.ts")).loadFiles(options.attach));
  const attachments = files?.map(({ name, bytes }) => ({ name, content: { base64: bytes.toString("base64") } }));
  await runs.start({ team, id, ...brief, attachments });
  return follow(runs, options, id, history);
}

export async function resumeOnServer(options: ServerOptions, run: string): Promise<number> {
  const team = options.team === undefined ? undefined : { name: await teamName(options.team) };
  const runs = await openServer(options.server, options.data);
  const history = await eventsOf(runs, run, 0);
  await runs.submit({ type: "resume", id: crypto.randomUUID(), run, team });
  if (history.at(-1)?.type === "run.failed") await awaitUptake(runs, run, history.length);
  return follow(runs, options, run, history);
}
