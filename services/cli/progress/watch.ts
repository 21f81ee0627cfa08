import type { Command } from "../../../schemas/commands.ts";
import type { Event } from "../../../schemas/events.ts";
import type { Signal } from "../../../schemas/signals.ts";
import { note } from "../output.ts";
import { eventLine, heartbeatLine, resumeLine } from "./lines.ts";

/** Shows a run as it goes. It needs only events and signals, so it serves for a run on a server too. */
export interface Watcher {
  /** Whether it puts the run's questions to the person. */
  readonly canAsk: boolean;
  opened(history: readonly Event[]): void;
  committed(events: readonly Event[]): void;
  signalled(signal: Signal): void;
  close(): void;
}

export interface WatchOptions {
  readonly submit: (reply: Command) => Promise<void>;
  /** The run can only wait, and the person has closed the terminal's input. */
  readonly onUnattended: () => void;
}

const plainLines: Watcher = {
  canAsk: false,
  opened(history) {
    const line = resumeLine(history);
    if (line) note(line);
  },
  committed(events) {
    const lines = events.flatMap((event) => eventLine(event) ?? []);
    if (lines.length > 0) note(lines.join("\n"));
  },
  signalled(signal) {
    if (signal.type === "heartbeat") note(heartbeatLine(signal));
  },
  close() {},
};

export async function watch(options: WatchOptions): Promise<Watcher> {
  if (!process.stderr.isTTY) return plainLines;
  return new (await import("./terminal.ts")).TerminalWatcher(options);
}
