import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { delimiter } from "node:path";
import { isWithin } from "../../workspaces/paths.ts";
import { type Environment, passedEnvironment } from "../process/environment.ts";
import type { Cell, Engine } from "./engine.ts";
import type { Mount } from "./mounts.ts";

const DEFAULT_IMAGE = "node:22-bookworm";
const MAX_PROCESSES = 4096;
const REMOVAL_TIMEOUT_MS = 10_000;

/** The engine, not the client, is a container's parent. This removes it once its input closes, however that happens. */
const REMOVE_AT_END = 'read -r line; exec "$@"';

/** Only the container knows the image's PATH. The profile in the program's home folder reads the copy. */
const PUT_ON_PATH = 'export PATH="$1:$PATH"; export ARTEL_PATH="$PATH"; shift; exec "$@"';

/** `--mount` takes one line of CSV. */
const field = (text: string): string => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

function mountFlags(mount: Mount): string[] {
  const kind = "source" in mount ? ["type=bind", `source=${mount.source}`] : ["type=tmpfs"];
  // A hidden folder may have mounts inside, whose folders Docker must be able to make.
  const access = mount.kind === "readable" ? ["readonly"] : mount.kind === "hidden" ? ["tmpfs-mode=0555"] : [];
  return ["--mount", [...kind, `target=${mount.path}`, ...access].map(field).join(",")];
}

/** A container sees nothing of the host but its mounts, so only what lies inside one of them needs hiding. */
const neededIn = (mounts: readonly Mount[]): Mount[] =>
  mounts.filter(
    (mount) => "source" in mount || mounts.some((outer) => "source" in outer && isWithin(outer.path, mount.path)),
  );

function dockerArguments({ argv, cwd, env, mounts, network, image, programHome }: Cell, name: string): string[] {
  const [entrypoint = "", ...rest] = programHome
    ? ["/bin/sh", "-c", PUT_ON_PATH, "artel", programHome.bin, ...argv]
    : argv;
  // By name only, which keeps the values out of the list of processes. The image has a PATH of its own.
  const variables = Object.keys(env).filter((variable) => !["PATH", "ARTEL_PATH", "HOME"].includes(variable));
  return [
    ...["run", "--rm", "--interactive", "--init", "--name", name, "--log-driver", "none"],
    ...["--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--pids-limit", String(MAX_PROCESSES)],
    ...["--user", `${process.getuid?.() ?? 0}:${process.getgid?.() ?? 0}`],
    ...["--read-only", "--tmpfs", "/tmp:exec,mode=1777", "--env", `HOME=${programHome?.home ?? "/tmp"}`],
    ...(network ? [] : ["--network", "none"]),
    ...variables.flatMap((variable) => ["--env", variable]),
    ...neededIn(mounts).flatMap(mountFlags),
    ...["--workdir", cwd, "--entrypoint", entrypoint, "--", image ?? DEFAULT_IMAGE, ...rest],
  ];
}

export function docker(program: string, env: Environment, path: readonly string[]): Engine {
  const settings = Object.keys(env).filter((name) => /^(DOCKER_|XDG_RUNTIME_DIR$|SSH_AUTH_SOCK$)/.test(name));
  // The client runs credential helpers from PATH, outside the container.
  const clientEnv = { ...passedEnvironment(env, settings), PATH: path.join(delimiter) };
  return {
    name: "docker",
    probe: { argv: [program, "version", "--format", "{{.Server.Version}}"], cwd: "/", env: clientEnv },
    async confine(cell) {
      const name = `artel-${randomBytes(8).toString("hex")}`;
      const remover = spawn("/bin/sh", ["-c", REMOVE_AT_END, "artel", program, "rm", "--force", name], {
        cwd: "/",
        env: clientEnv,
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
      });
      const removed = new Promise((resolve) => remover.once("exit", resolve).once("error", resolve));
      return {
        launch: { argv: [program, ...dockerArguments(cell, name)], cwd: "/", env: { ...cell.env, ...clientEnv } },
        async end() {
          const timer = setTimeout(() => remover.kill("SIGKILL"), REMOVAL_TIMEOUT_MS);
          remover.stdin.destroy();
          await removed;
          clearTimeout(timer);
        },
      };
    },
  };
}
