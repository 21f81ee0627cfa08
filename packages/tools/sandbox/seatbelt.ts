import { mkdir, mkdtemp, realpath, rm, symlink } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
// The package's manager keeps one policy for a whole process, and lets every command write to a folder that all share.
import {
  type MacOSSandboxParams,
  wrapCommandWithSandboxMacOS,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { quote } from "@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js";
import { isWithin } from "../../workspaces/paths.ts";
import type { Environment } from "../process/environment.ts";
import type { Engine } from "./engine.ts";
import { inOrder, type Mount, writable } from "./mounts.ts";
import { type PathRules, pathRules } from "./path-rules.ts";
import { systemMounts } from "./system-mounts.ts";

/** Where people's files are. */
const PRIVATE = ["/Users", "/Volumes", "/tmp", "/var/tmp", "/var/folders", "/var/root"];
const DEVICES = ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd", "/dev/dtracehelper"];
/** For all that starts before the sandbox does. An agent can write to some folders on the real PATH. */
const SYSTEM_PATH = "/usr/bin:/bin";
const WILDCARD = /[*?[\]]/g;
const ADVICE =
  "[This sandbox refuses /tmp (use $TMPDIR), secret files, and ports on localhost, which count as the network.]";
/** How Node, Go and Java say it, and Python, whose traceback has the call a few lines above the error. */
const REFUSED_PORT =
  /\blisten EPERM\b|\bbind\b[^\n]{0,200}(?:\n[^\n]{0,200}){0,3}operation not permitted|SocketException: Operation not permitted/i;

export type Policy = MacOSSandboxParams & PathRules;

/** The library reads these signs as a pattern. As `?`, a denial still covers its path, such as `app/[id]/.env`. */
const asPattern = (path: string): string => path.replace(WILDCARD, "?");

export function forMacOS({ readConfig, writeConfig, ...rest }: Policy): string {
  const unnamable = writeConfig.allowOnly.find((path) => asPattern(path).includes("?"));
  if (unnamable)
    throw new Error(`The sandbox cannot work in ${unnamable}, whose path has *, ?, [ or ]. Rename that folder.`);
  const { PATH = "" } = process.env;
  // The library runs `which` from this process's PATH.
  process.env.PATH = SYSTEM_PATH;
  try {
    return wrapCommandWithSandboxMacOS({
      ...rest,
      readConfig: {
        denyOnly: readConfig.denyOnly.map(asPattern),
        allowWithinDeny: readConfig.allowWithinDeny.filter((path) => !asPattern(path).includes("?")),
      },
      writeConfig: {
        allowOnly: [...writeConfig.allowOnly, ...DEVICES],
        denyWithinAllow: writeConfig.denyWithinAllow.map(asPattern),
      },
    });
  } finally {
    process.env.PATH = PATH;
  }
}

/** Programs look for their toolchains under the home folder, so the new one links to what is shown of the real one. */
async function furnish(home: string, real: string, mounts: readonly Mount[]): Promise<void> {
  const linked: string[] = [];
  await mkdir(home);
  for (const { kind, path } of mounts) {
    if (kind !== "readable" || path === real || !isWithin(real, path)) continue;
    if (linked.some((outer) => isWithin(outer, path))) continue;
    const link = join(home, relative(real, path));
    await mkdir(dirname(link), { recursive: true });
    await symlink(path, link);
    linked.push(path);
  }
}

/** The sandbox of macOS. `wrap` turns a policy into a command line, and the library has a twin of it for Linux. */
export function seatbelt(
  env: Environment,
  path: readonly string[],
  wrap: (policy: Policy) => string | Promise<string> = forMacOS,
): Engine {
  const trial = {
    command: "! /bin/ls /Users 2>/dev/null",
    binShell: "/bin/sh",
    needsNetworkRestriction: true,
    readConfig: { denyOnly: ["/Users"], allowWithinDeny: [] },
    writeConfig: { allowOnly: [], denyWithinAllow: [] },
  };
  return {
    name: "seatbelt",
    get probe() {
      return { argv: ["/bin/sh", "-c", forMacOS(trial)], cwd: "/", env: { PATH: SYSTEM_PATH } };
    },
    advise: (output) => (/operation not permitted|\bEPERM\b/i.test(output) ? ADVICE : undefined),
    lacksPorts: (output) => REFUSED_PORT.test(output),
    async confine(cell) {
      // The path of a socket in it must be short.
      const own = await realpath(await mkdtemp("/tmp/artel-"));
      const end = (): Promise<void> => rm(own, { recursive: true, force: true }).catch(() => {});
      try {
        const home = join(own, "home");
        const mounts = inOrder([...(await systemMounts(PRIVATE, env, path)), ...cell.mounts, writable(own)]);
        const outside = mounts.filter((mount) => !isWithin(cell.cwd, mount.path));
        await furnish(home, env.HOME ?? home, outside);
        const inside = [`PATH=${cell.env.PATH ?? SYSTEM_PATH}`, `HOME=${home}`, `TMPDIR=${own}`];
        const line = await wrap({
          ...(await pathRules(mounts)),
          command: `cd ${quote([cell.cwd])} && exec ${quote(["/usr/bin/env", ...inside, ...cell.argv])}`,
          binShell: "/bin/sh",
          needsNetworkRestriction: !cell.network,
          // The system's check of certificates, which Go uses, can itself reach out.
          enableWeakerNetworkIsolation: cell.network,
          allowLocalBinding: cell.mayUsePorts === true,
          allowUnixSockets: [own],
        });
        const launch = { argv: ["/bin/sh", "-c", `exec ${line}`], cwd: "/", env: { ...cell.env, PATH: SYSTEM_PATH } };
        return { launch, end };
      } catch (error) {
        await end();
        throw error;
      }
    },
  };
}
