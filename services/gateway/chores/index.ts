import { setTimeout as sleep } from "node:timers/promises";
import { type DueParts, DueRuns } from "../../../packages/hosting/due-runs.ts";
import { systemClock } from "../../../packages/runtime/clock.ts";
import type { CompanyTopics } from "../../../packages/sdk/company-topics.ts";
import { hasCode } from "../../../schemas/errors.ts";
import type { Backend } from "../backend.ts";
import { Notifier } from "./notifier.ts";
import { tendRun } from "./tend-run.ts";
import { Triggers } from "./triggers.ts";

const ROUND_MS = 500;

export interface ChoreSettings {
  readonly store: DueParts["store"];
  /** A folder that all the gateways see. */
  readonly shared: string;
  readonly env: NodeJS.ProcessEnv;
  readonly topics?: CompanyTopics | undefined;
}

/** Does what no request asks for, until `signal` aborts. Any number of gateways may do so at once. */
export async function doChores(backend: Backend, settings: ChoreSettings, signal: AbortSignal): Promise<void> {
  const notifier = new Notifier(settings, signal);
  const onProblem = (err: unknown, run?: string): void => {
    if (hasCode(err, "not_found")) return;
    backend.logger.warn({ err, run }, run === undefined ? "chores must wait" : "a run's chore will be tried again");
  };
  const runs = new DueRuns({
    store: settings.store,
    clock: systemClock,
    ready: () => backend.ready(),
    tend: (run, how) => tendRun(run, how, { backend, notifier, onProblem }),
    onProblem,
  });
  const triggers = new Triggers(backend, settings, signal);
  const repeat = async (round: () => Promise<void>): Promise<void> => {
    for (let said = ""; !signal.aborted; await sleep(ROUND_MS, undefined, { signal }).catch(() => {}))
      said = await round().then(
        () => "",
        (err) => {
          if (String(err) !== said) backend.logger.warn({ err }, "chores must wait");
          return String(err);
        },
      );
  };
  await Promise.all([runs.keepTending(signal), repeat(() => triggers.round())]);
  await triggers.finish();
  await notifier.close();
}
