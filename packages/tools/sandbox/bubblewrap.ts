import { isWithin } from "../../workspaces/paths.ts";
import { resolveLinks } from "../files/paths.ts";
import type { Environment } from "../process/environment.ts";
import type { Cell, Engine } from "./engine.ts";
import { inOrder, type Mount, readable } from "./mounts.ts";
import { systemMounts } from "./system-mounts.ts";

/** Where people's files and services' sockets are. A read-only mount would not stop a connection to a socket. */
const PRIVATE = ["/home", "/root", "/tmp", "/var/tmp", "/run", "/var/run", "/mnt", "/media"];

// Root keeps its capabilities unless they are dropped, and could then unmount what hides and protects.
const BASE = [
  "--unshare-all",
  "--die-with-parent",
  "--cap-drop",
  "ALL",
  "--ro-bind",
  "/",
  "/",
  "--dev",
  "/dev",
  "--proc",
  "/proc",
];

function flagsFor(mount: Mount): string[] {
  if (!("source" in mount)) return ["--tmpfs", mount.path];
  return [mount.kind === "writable" ? "--bind" : "--ro-bind", mount.source, mount.path];
}

/** Bubblewrap cannot mount on a path that goes through a link, unless a scratch folder has covered the link. */
async function reachable(mount: Mount, system: readonly Mount[]): Promise<Mount> {
  if (mount.kind !== "readable" || mount.path === mount.source) return mount;
  if (system.some(({ kind, path }) => kind === "scratch" && isWithin(path, mount.path))) return mount;
  return { ...mount, path: await resolveLinks(mount.path) };
}

/** `path` holds the folders on PATH that no agent can write. */
export function bubblewrap(program: string, env: Environment, path: readonly string[]): Engine {
  return {
    name: "bubblewrap",
    probe: { argv: [program, ...BASE, "/bin/sh", "-c", ":"], cwd: "/", env: {} },
    async confine(cell: Cell) {
      const system = await systemMounts(PRIVATE, env, path);
      // The command that reaches the team's tools runs on it.
      const node = cell.programHome ? [readable(process.execPath)] : [];
      const mounts = inOrder([
        ...system,
        ...node,
        ...(await Promise.all(cell.mounts.map((mount) => reachable(mount, system)))),
      ]);
      // Only now, since the mounts inside them needed their folders made.
      const sealed = mounts.filter(({ kind }) => kind === "hidden").flatMap((mount) => ["--remount-ro", mount.path]);
      const flags = [...BASE, ...(cell.network ? ["--share-net"] : []), ...mounts.flatMap(flagsFor), ...sealed];
      return {
        launch: { argv: [program, ...flags, "--chdir", cell.cwd, "--", ...cell.argv], cwd: "/", env: cell.env },
      };
    },
  };
}
