import type { RunStatus } from "../../schemas/types.ts";
import type { HostOptions } from "../runtime/index.ts";
import { type Ports, RunHost } from "../runtime/index.ts";
import type { Claim, Purpose } from "./store.ts";

type OwnerOptions = Omit<HostOptions, "mode" | "onFailure">;

/** A run while this process owns it: recovered from its log, given commands, and let go once it rests or is told to. */
export class OwnedRun {
  readonly host: RunHost;
  readonly purpose: Purpose;
  /** Resolves once the run has been let go: with the error, if one kept it from coming to rest. */
  readonly done: Promise<unknown>;
  /** While it is set, a run that waits for a person is kept here. */
  staysWhenWaiting = false;
  /** Set once the host is stopping, and takes no more commands. */
  isLeaving = false;
  /** Whether it was let go for want of work. One that only records cannot tell: a reply may have left some. */
  hasRested = false;
  #finish: (stopped: Promise<void>, error: unknown) => void = () => {};

  constructor(run: string, claim: Claim, purpose: Purpose, ports: Ports, options: OwnerOptions) {
    this.purpose = purpose;
    this.host = new RunHost(run, claim, ports, {
      ...options,
      mode: purpose === "record" ? "record" : "work",
      onIdle: (status) => {
        this.#leaveIfIdle(status);
        options.onIdle?.(status);
      },
      onFailure: () => this.leave("stop"),
    });
    this.done = new Promise((resolve) => {
      this.#finish = async (stopped, error) => {
        // If the release cannot be written, this process can claim the run again, and its end frees it for others.
        await stopped.finally(() => claim.release?.()).catch(() => {});
        resolve(this.host.failure ?? (this.host.hasEnded ? undefined : error));
      };
    });
  }

  /** A drain lets the `once` calls in flight finish, and a later `stop` cuts it short. */
  leave(how: "stop" | "drain", error?: unknown): void {
    const isFirst = !this.isLeaving;
    this.isLeaving = true;
    if (isFirst) this.#finish(this.host[how](), error);
    else if (how === "stop") this.host.stop().catch(() => {});
  }

  #leaveIfIdle(status: RunStatus | undefined): void {
    if (this.isLeaving) return;
    const isRecording = this.purpose === "record";
    this.hasRested = !isRecording && this.host.isResting && !(status === "waiting" && this.staysWhenWaiting);
    if (isRecording ? this.host.isIdle : this.hasRested) this.leave("stop");
  }
}
