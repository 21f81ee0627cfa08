import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { hasJobs, signalGroup } from "./jobs.ts";

/**
 * Outlives its owner by a moment, to end what the owner could not: its input closes however the owner dies.
 * It reads `+ ID` when a group starts and `- ID` when it is over. A program such as `timeout` leaves the group but
 * stays in the session, which has the same id, and where Linux lets it be found.
 */
const WATCHDOG = `
end() {
  kill -9 "-$1"
  for stat in $(grep -l ") . [0-9]* [0-9]* $1 " /proc/[0-9]*/stat); do stat=\${stat#/proc/}; kill -9 "\${stat%/stat}"; done
}
trap '' HUP INT TERM
live=' '
while read -r sign id; do
  case $sign$live in
    +*) live="$live$id " ;;
    *" $id "*) end "$id"; live="\${live%% $id *} \${live#* $id }" ;;
  esac
done
for id in $live; do end "$id"; done`;

/**
 * The group enlists itself before its program starts, so there is no moment at which it runs unwatched.
 * The program and its arguments are positional parameters, which the shell hands on without reading them.
 */
const ENLIST = 'echo "+ $$" >&3; unset PWD OLDPWD; exec "$@" 3>&-';

export interface Launch {
  readonly argv: readonly string[];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
  /** Whether to look for what it leaves running, before that is killed. */
  readonly looksForJobs?: boolean;
}

export interface Group {
  readonly leader: ChildProcessWithoutNullStreams;
  /** Kills every process of the group. That also happens when its leader exits. */
  end(): void;
  /** Settles once its leader has exited. */
  readonly leftJobs: Promise<boolean>;
}

/** Starts programs in process groups of their own, none of which outlives this process. */
export class Groups {
  readonly #live = new Set<Group>();
  #watchdog: ChildProcess | undefined;

  start({ argv, cwd, env, looksForJobs = false }: Launch): Group {
    const watchdog = this.#watchdogInput();
    const leader = spawn("/bin/sh", ["-c", ENLIST, "artel", ...argv], {
      cwd,
      env,
      detached: true,
      stdio: ["pipe", "pipe", "pipe", watchdog],
    }) as ChildProcessWithoutNullStreams;
    const sweep = async (id: number): Promise<boolean> => {
      const leftJobs = looksForJobs && (await hasJobs(id));
      group.end();
      this.#live.delete(group);
      if (watchdog.writable) watchdog.write(`- ${id}\n`);
      return leftJobs;
    };
    const { pid } = leader;
    const group: Group = {
      leader,
      end: () => {
        if (pid !== undefined && this.#live.has(group)) signalGroup(pid, "SIGKILL");
      },
      leftJobs: new Promise((resolve) => leader.once("exit", () => resolve(pid !== undefined && sweep(pid)))),
    };
    if (leader.pid !== undefined) this.#live.add(group);
    // A program need not read its input.
    leader.stdin?.on("error", () => {});
    return group;
  }

  async close(): Promise<void> {
    const watchdog = this.#watchdog;
    this.#watchdog = undefined;
    for (const group of this.#live) group.end();
    if (watchdog?.pid === undefined) return;
    watchdog.ref();
    await new Promise((resolve) => watchdog.once("exit", resolve).stdin?.end());
  }

  #watchdogInput(): Socket {
    if (!this.#watchdog) {
      const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "artel-watchdog"], {
        cwd: "/",
        env: { PATH: "/usr/bin:/bin" },
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
      });
      const forget = (): void => {
        if (this.#watchdog === watchdog) this.#watchdog = undefined;
      };
      watchdog.once("error", forget).once("exit", forget).unref();
      (watchdog.stdin as Socket).on("error", () => {}).unref();
      this.#watchdog = watchdog;
    }
    return this.#watchdog.stdin as Socket;
  }
}
