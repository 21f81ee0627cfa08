import type { Sandbox } from "../../../schemas/types.ts";
import { excerpt } from "../../core/text.ts";
import { type Environment, findProgram } from "../process/environment.ts";
import { execute } from "../process/execute.ts";
import type { Groups } from "../process/groups.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { docker } from "./docker.ts";
import type { Engine, EngineName } from "./engine.ts";

const PROBE_TIMEOUT_MS = 20_000;

const ENGINES = {
  bubblewrap: { program: "bwrap", make: bubblewrap },
  docker: { program: "docker", make: docker },
  seatbelt: {
    program: "sandbox-exec",
    make: async (_: string, env: Environment, path: readonly string[]) =>
      (await import("./seatbelt.ts")).seatbelt(env, path),
  },
};

/** An image means something only to Docker, so naming one puts Docker first. */
export function candidates({ kind, image }: Sandbox, platform: NodeJS.Platform, hasOwnHome: boolean): EngineName[] {
  if (kind === "bubblewrap" || kind === "docker") return [kind];
  const native = platform === "darwin" ? "seatbelt" : "bubblewrap";
  // A program's home lies in the data folder, and Seatbelt's library cannot allow a folder inside one that it denies.
  if (native === "seatbelt" && hasOwnHome) return ["docker"];
  return image ? ["docker", native] : [native, "docker"];
}

/** Finds a sandbox that works here. Being installed is not enough: many containers forbid bubblewrap's namespaces. */
export class Detector {
  readonly #env: Environment;
  readonly #groups: Groups;
  /** Only successes, so that an engine that is installed or started later is found. */
  readonly #working = new Set<string>();

  constructor(env: Environment, groups: Groups) {
    this.#env = env;
    this.#groups = groups;
  }

  /** `path` holds the folders on PATH that no agent can write. */
  async find(
    sandbox: Sandbox,
    path: readonly string[],
    hasOwnHome = false,
  ): Promise<Engine | { readonly missing: string }> {
    const reasons: string[] = [];
    for (const name of candidates(sandbox, process.platform, hasOwnHome)) {
      const program = await findProgram(ENGINES[name].program, path);
      if (program === undefined) {
        reasons.push(`${name} is not installed`);
        continue;
      }
      const engine = await ENGINES[name].make(program, this.#env, path);
      const problem = await this.#problemWith(program, engine);
      if (problem === undefined) return engine;
      reasons.push(`${name} does not work (${problem})`);
    }
    return { missing: reasons.join(", and ") };
  }

  async #problemWith(program: string, engine: Engine): Promise<string | undefined> {
    if (this.#working.has(program)) return undefined;
    const { code, stderr } = await execute(this.#groups, engine.probe, "", AbortSignal.timeout(PROBE_TIMEOUT_MS));
    if (code !== 0) return excerpt(stderr, 300) || "it gave no answer";
    this.#working.add(program);
    return undefined;
  }
}
