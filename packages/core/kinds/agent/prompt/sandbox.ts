import type { Folder } from "../../../../../schemas/types.ts";
import type { Run } from "../../../state/run.ts";
import type { Task } from "../../../state/task.ts";
import { FIRST_WORDING } from "../../../state/wording.ts";
import { offersNetwork } from "./offers.ts";

const SHELL = "Each bash call is a fresh shell with no input, and what it leaves running in the background is stopped.";
const OWN_LOCALHOST = "a server started in the same call is on localhost";

function networkRule(state: Run, task: Task): string {
  if (state.teamOf(task).sandbox.network) return "It has the network.";
  const lack = offersNetwork(state, task)
    ? "unless you set `network`, which asks a person for that one command"
    : `so it cannot download packages; ${OWN_LOCALHOST}`;
  return `It has no network, ${lack}.`;
}

/**
 * What holds in every sandbox. An agent that is not told finds out by trying, and pays a turn for each install or commit
 * that fails.
 */
export function sandboxRules(state: Run, task: Task): string {
  const { sandbox, protect } = state.teamOf(task);
  if (sandbox.kind === "none" || state.context.unconfined)
    return `${SHELL} There is no sandbox: it runs on the user's machine, with their rights.`;
  const isFirst = state.context.wording === FIRST_WORDING;
  return [
    `${SHELL} It runs in a sandbox, where only the workspace is writable, and ${isFirst ? "/tmp" : "temporary files"} and the home folder last for one call.`,
    networkRule(state, task),
    `Git can read, but not add, commit or stash, and files of credentials, such as .env, ${isFirst ? "look empty" : "are hidden"}.`,
    sandbox.image !== undefined && `The programs are those of the image ${sandbox.image}.`,
    sandbox.mounts.length > 0 && `Also readable: ${sandbox.mounts.join(", ")}.`,
    protect.length > 0 && `Read-only: ${protect.join(", ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** What depends on the machine. It goes with the folder, so that the rest of a request is the same everywhere. */
export function sandboxHere(state: Run, task: Task, { isOnMac }: Folder): string | false {
  const { kind, image, network } = state.teamOf(task).sandbox;
  if (kind === "none" || !state.roleOf(task)?.tools.includes("bash")) return false;
  const isSeatbelt = isOnMac && kind === "auto" && image === undefined;
  if (!isSeatbelt) return !network && `In the sandbox, ${OWN_LOCALHOST}.`;
  const ports = network ? "" : " Ports on localhost count as the network.";
  return `This is macOS. Its sandbox refuses /tmp, so use $TMPDIR.${ports}`;
}
