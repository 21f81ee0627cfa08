import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { SandboxKind } from "../../../schemas/types.ts";
import { findProgram } from "../../tools/process/environment.ts";

/** What tells one cause of a missing sandbox from another. */
export interface Host {
  readonly platform: NodeJS.Platform;
  readonly hasBubblewrap: boolean;
  readonly hasDocker: boolean;
  readonly isContainer: boolean;
  /** As on Ubuntu since 24.04, where only a program with an AppArmor profile may use user namespaces. */
  readonly restrictsNamespaces: boolean;
}

export async function describeHost(path: readonly string[]): Promise<Host> {
  const restriction = await readFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "utf8").catch(() => "");
  return {
    platform: process.platform,
    hasBubblewrap: (await findProgram("bwrap", path)) !== undefined,
    hasDocker: (await findProgram("docker", path)) !== undefined,
    isContainer: ["/.dockerenv", "/run/.containerenv"].some(existsSync),
    restrictsNamespaces: restriction.trim() === "1",
  };
}

const APPARMOR = `AppArmor keeps programs from using user namespaces here, as it does on Ubuntu 24.04. Let bubblewrap use them:
  sudo apt install apparmor-profiles
  sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
Or lift the ban for every program, until the next boot:
  sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`;

function forDocker({ platform, hasDocker }: Host): string {
  if (platform === "darwin") {
    return hasDocker
      ? "Start Docker: open Docker Desktop, or run `colima start`."
      : "Where a Mac's own sandbox does not serve, Docker does. Install Docker Desktop, OrbStack or Colima, and start it.";
  }
  return hasDocker
    ? "Start Docker, and check that `docker version` works for this user."
    : "Install Docker, and start it.";
}

function forBubblewrap({ hasBubblewrap, isContainer, restrictsNamespaces }: Host): string {
  if (!hasBubblewrap) {
    const install = "Install bubblewrap: `sudo apt install bubblewrap`, or `sudo dnf install bubblewrap`.";
    return restrictsNamespaces && !isContainer ? `${install}\n${APPARMOR}` : install;
  }
  if (isContainer)
    return "This container forbids the namespaces that bubblewrap needs. Run Artel outside it, or allow them.";
  return restrictsNamespaces
    ? APPARMOR
    : "Allow user namespaces: the sysctl user.max_user_namespaces must be above 0, and kernel.unprivileged_userns_clone, where it exists, 1.";
}

/** What to do where no sandbox of this kind works. */
export function sandboxRemedy(kind: SandboxKind, host: Host): string {
  const isLinux = host.platform === "linux";
  const steps = [
    ...(kind === "bubblewrap" && !isLinux ? ['Bubblewrap runs only on Linux, so write "sandbox: auto".'] : []),
    kind === "docker" || !isLinux ? forDocker(host) : forBubblewrap(host),
    'To do without, write "sandbox: none". Commands can then read and change all that you can.',
  ];
  return steps.join("\n");
}
