import type { Launch } from "../process/groups.ts";
import type { Mount } from "./mounts.ts";

/** A command, and all that it is allowed. */
export interface Cell extends Launch {
  readonly mounts: readonly Mount[];
  readonly network: boolean;
  /** Where localhost is the machine's own: whether it may listen and connect there. */
  readonly mayUsePorts?: boolean | undefined;
  readonly image: string | undefined;
  /** Of a program that stays: its home, and the folder that goes first on its PATH. Both are among its mounts. */
  readonly programHome?: { readonly home: string; readonly bin: string } | undefined;
}

export interface Confined {
  readonly launch: Launch;
  /** Ends what killing the process group does not reach. */
  readonly end?: () => Promise<void>;
}

export type EngineName = "bubblewrap" | "docker" | "seatbelt";

/** One way to confine commands. */
export interface Engine {
  readonly name: EngineName;
  /** Succeeds only if the engine works on this machine. */
  readonly probe: Launch;
  confine(cell: Cell): Promise<Confined>;
  /** What an agent should know, if a failed command's output shows that it met a limit of this engine. */
  advise?(output: string): string | undefined;
  /** Whether a failed command's output shows that it was refused a port on localhost. */
  lacksPorts?(output: string): boolean;
}
