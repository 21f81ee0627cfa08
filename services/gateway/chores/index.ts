import { setTimeout as sleep } from "node:timers/promises";
import type { CompanyTopics } from "../../../packages/sdk/company-topics.ts";
import type { Backend } from "../backend.ts";
import { DueRuns } from "./due-runs.ts";
import { Notifier } from "./notifier.ts";
import { Triggers } from "./triggers.ts";

const ROUND_MS = 500;

export interface ChoreSettings {
  /** The ids of the runs that need something done by then. */
  due(now: string): string[];
  /** A folder that all the gateways see. */
  readonly shared: string;
  readonly env: NodeJS.ProcessEnv;
  readonly topics?: CompanyTopics | undefined;
}

/** Does what no request asks for, until `signal` aborts. Any number of gateways may do so at once. */
export async function doChores(backend: Backend, settings: ChoreSettings, signal: AbortSignal): Promise<void> {
  const notifier = new Notifier(settings, signal);
  const runs = new DueRuns(backend, settings, notifier);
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
  await Promise.all([repeat(() => runs.round()), repeat(() => triggers.round())]);
  await Promise.all([runs.finish(), triggers.finish()]);
  await notifier.close();
}
