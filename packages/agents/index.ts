import { rm } from "node:fs/promises";
import type { Agents } from "../runtime/ports.ts";
import type { A2aAgents } from "./a2a.ts";
import type { AcpAgents, AcpOptions } from "./acp/agents.ts";
import { homesOf } from "./homes.ts";

export interface AgentServices extends Agents {
  /** Ends the agents of a run that this process has stopped hosting. */
  release(nonce: string): Promise<void>;
  /** Removes their home folders. */
  forget(nonce: string): Promise<void>;
  close(): Promise<void>;
}

/** Each protocol's SDK is loaded when a role first needs it. */
export function createAgents(options: AcpOptions): AgentServices {
  let acp: Promise<AcpAgents> | undefined;
  let a2a: Promise<A2aAgents> | undefined;
  return {
    async turn(call) {
      const { agent, role } = call.work;
      if (call.program) {
        acp ??= import("./acp/agents.ts").then((module) => new module.AcpAgents(options));
        return (await acp).turn(call, call.program);
      }
      if (!agent.a2a)
        return {
          kind: "fatal",
          message: `The role "${role}" no longer has an "agent". Put it back, or start a new run.`,
        };
      a2a ??= import("./a2a.ts").then((module) => new module.A2aAgents(options.env));
      return (await a2a).turn(call);
    },
    leave: async (stay) => (await acp)?.leave(stay),
    release: async (nonce) => (await acp)?.release(nonce),
    forget: (nonce) => rm(homesOf(options.data, nonce), { recursive: true, force: true }),
    async close() {
      await Promise.all([(await acp)?.release(), (await a2a)?.close()]);
    },
  };
}
