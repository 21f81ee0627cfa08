import { describeEvent } from "../../../packages/core/debugging/describe-event.ts";
import { nthChildRunId } from "../../../packages/core/projections/child-runs.ts";
import type { Viewer } from "../../../packages/sdk/backends/backend.ts";
import type { ChangeService } from "../../../packages/sdk/changes/change-service.ts";
import type { Command, Event } from "../../../schemas/types.ts";
import { note } from "../output.ts";
import { eventLine, heartbeatLine, lineOf, resumeLine } from "./lines.ts";

/** Shows a run as it goes. It needs only events and signals, so it serves for a run on a server too. */
export interface Watcher extends Viewer {
  /** Whether it puts the run's questions to the person. */
  readonly canAsk: boolean;
  /** Waits for what the person has entered, and says whether a message was sent since it last said so. */
  hasSent?(): Promise<boolean>;
  close(): Promise<void> | void;
}

export interface WatchOptions {
  readonly submit: (command: Command) => Promise<void>;
  readonly changes: () => Promise<ChangeService>;
  /** The run can only wait, and the person has closed the terminal's input. */
  readonly onUnattended: () => void;
}

/** Every exclusive task asks for the workspace, and nearly always gets it at once. */
const NOTABLE_WAIT_MS = 1000;

function plainLines(): Watcher {
  const waits = new Map<string | undefined, NodeJS.Timeout>();
  const timeWait = (event: Event): void => {
    clearTimeout(waits.get(event.task));
    waits.delete(event.task);
    if (event.type !== "task.waiting" || event.data.for !== "workspace") return;
    const description = describeEvent(event);
    if (!description) return;
    const timer = setTimeout(() => note(lineOf(event, description)), NOTABLE_WAIT_MS);
    waits.set(event.task, timer);
  };
  let childRuns = 0;
  const childLine = (event: Event): string | undefined => {
    if (event.type !== "plan.started" || event.data.mode !== "team") return undefined;
    childRuns++;
    return lineOf(event, { what: `began its child run ${nthChildRunId(event.run, childRuns)}` });
  };
  return {
    canAsk: false,
    opened(history) {
      childRuns = 0;
      history.forEach(childLine);
      const line = resumeLine(history);
      if (line) note(line);
    },
    committed(events) {
      events.forEach(timeWait);
      const lines = events.flatMap((event) => childLine(event) ?? eventLine(event) ?? []);
      if (lines.length > 0) note(lines.join("\n"));
    },
    signalled(signal) {
      if (signal.type === "heartbeat") note(heartbeatLine(signal));
    },
    close() {
      for (const timer of waits.values()) clearTimeout(timer);
    },
  };
}

/** Where there is no screen to draw on. */
export async function watchPlainly(options: WatchOptions): Promise<Watcher> {
  if (!process.stderr.isTTY || !process.stdin.isTTY) return plainLines();
  return (await import("./dumb-terminal.ts")).withPrompts(plainLines(), options);
}
