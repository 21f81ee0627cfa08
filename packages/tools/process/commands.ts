import type { ToolInvocation, ToolOutcome } from "../../core/index.ts";
import type { Hideouts } from "../files/territory.ts";
import { fillArgv } from "./argv.ts";
import { type Environment, passedEnvironment } from "./environment.ts";
import { announced, execute, outcomeOf } from "./execute.ts";
import type { Groups } from "./groups.ts";

export class Commands {
  readonly #env: Environment;
  readonly #groups: Groups;

  constructor({ env }: Hideouts & { readonly env: Environment }, groups: Groups) {
    this.#env = env;
    this.#groups = groups;
  }

  async run(invocation: ToolInvocation, folder: string, signal: AbortSignal): Promise<ToolOutcome> {
    const { tool, args, team, idempotencyKey } = invocation;
    if (team.sandbox.kind !== "none" || tool.kind === "script")
      return { status: "broken", output: "Commands run only under `sandbox: none`." };
    const argv = tool.kind === "command" ? fillArgv(tool, args) : ["bash", "-c", String(args.command)];
    const names = [...team.sandbox.env, ...(tool.kind === "command" ? tool.env : [])];
    const env = { ...passedEnvironment(this.#env, names), ARTEL_IDEMPOTENCY_KEY: idempotencyKey };
    const input = tool.kind === "builtin" ? "" : JSON.stringify(args);
    return outcomeOf(await execute(this.#groups, { argv: announced(argv), cwd: folder, env }, input, signal), signal);
  }
}
