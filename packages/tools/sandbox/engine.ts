import type { Launch } from "../process/groups.ts";
import type { Mount } from "./mounts.ts";

/** A command, and all that it is allowed. */
export interface Cell extends Launch {
  readonly mounts: readonly Mount[];
  readonly network: boolean;
  readonly image: string | undefined;
}

export interface Confined {
  readonly launch: Launch;
  /** Ends what killing the process group does not reach. */
  readonly end?: () => Promise<void>;
}

/** One way to confine commands. */
export interface Engine {
  /** Succeeds only if the engine works on this machine. */
  readonly probe: Launch;
  confine(cell: Cell): Promise<Confined>;
}
