import type { EventType } from "../../../schemas/types.ts";
import type { GlobalOptions } from "../action.ts";
import type { Terminal } from "./screen/terminal.ts";
import type { Watcher, WatchOptions } from "./watch.ts";

/** After one of these, the run waits for others. */
const FIRST_WORK: readonly EventType[] = ["model.requested", "tool.started", "person.asked"];
/** Time for the request to leave. */
const AFTER_FIRST_WORK_MS = 100;
const AT_LATEST_MS = 700;

/** Loading the screen would delay a run's first model call, so it comes after that, and is then told what it missed. */
export class LateTerminal {
  terminal: Terminal | undefined;
  readonly #options: GlobalOptions;

  constructor(options: GlobalOptions) {
    this.#options = options;
  }

  watch(link: WatchOptions): Watcher {
    const missed: ((watcher: Watcher) => void)[] = [];
    let watcher: Watcher | undefined;
    let loading: Promise<void> | undefined;
    const load = (): Promise<void> =>
      (loading ??= import("./screen/terminal.ts").then(({ Terminal }) => {
        this.terminal = new Terminal(this.#options);
        watcher = this.terminal.watch(link);
        for (const tell of missed.splice(0)) tell(watcher);
      }));
    const pass = (tell: (watcher: Watcher) => void): void => {
      if (watcher) tell(watcher);
      else missed.push(tell);
    };
    const latest = setTimeout(load, AT_LATEST_MS);
    let soon: NodeJS.Timeout | undefined;
    return {
      canAsk: process.stdin.isTTY === true,
      opened: (history) => pass((each) => each.opened(history)),
      committed(events) {
        pass((each) => each.committed(events));
        if (events.some(({ type }) => FIRST_WORK.includes(type))) soon ??= setTimeout(load, AFTER_FIRST_WORK_MS);
      },
      signalled: (signal) => pass((each) => each.signalled(signal)),
      hasSent: async () => (await watcher?.hasSent?.()) ?? false,
      async close() {
        clearTimeout(latest);
        clearTimeout(soon);
        await (missed.length > 0 ? load() : loading);
        await watcher?.close();
      },
    };
  }
}
