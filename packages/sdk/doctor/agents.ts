import { join } from "node:path";
import type { Role } from "../../../schemas/types.ts";
import { createAgents } from "../../agents/index.ts";
import type { AgentWork } from "../../core/index.ts";
import { asCommand } from "../../runtime/effects/agent.ts";
import type { ToolBench } from "./tools.ts";
import { fault, ok, patienceOf, type Verdict } from "./verdict.ts";

/** Opens a session, or reads a card. It sends no prompt. */
export async function checkAgent(
  { tools, env, scratch, place, ...bench }: ToolBench,
  name: string,
  role: Role,
): Promise<Verdict> {
  const { agent = {}, timeoutMs, stallMs } = role;
  const signal = AbortSignal.any([bench.signal, AbortSignal.timeout(patienceOf([role]))]);
  const work: AgentWork = {
    ...place,
    task: `${place.team.name}.${name}`,
    speaker: name,
    workspace: scratch,
    agent,
    timeoutMs,
    stallMs,
    seq: 1,
    session: undefined,
    sending: {},
    tools: [],
    prompt: "",
    media: [],
  };
  if (agent.a2a) {
    const services = new (await import("../../agents/a2a.ts")).A2aAgents(env);
    await services.reach({ work, signal }).finally(() => services.close());
    return ok(`${agent.a2a} has a card that Artel can use.`);
  }
  const agents = createAgents({ data: join(scratch, "..", "data"), env, keep: tools.keep });
  const program = { invocation: asCommand(work), folder: scratch };
  const call = { work, program, signal, isCalledOff: () => true, onProgress() {}, report() {} };
  const ending = await agents.turn(call).finally(() => agents.close());
  if (!("message" in ending) || ending.kind === "opened")
    return ok(`${agent.command?.[0]} starts, and opens a session.`);
  return fault(
    `${signal.aborted ? "It does not answer. " : ""}${ending.message}`,
    `Check the "agent" of the role "${name}".`,
  );
}
