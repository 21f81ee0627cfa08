import { once } from "node:events";
import { messageOf } from "../../../schemas/errors.ts";
import type { AgentWork, ToolInvocation, Work, WorkResult } from "../../core/index.ts";
import type { AgentCall, AgentEnding } from "../ports.ts";
import type { Scope } from "./scope.ts";
import { watchLimits } from "./watch-limits.ts";

/** The agent's program, as the sandbox and the record of changes see it. */
export function asCommand({ agent, ...work }: AgentWork): ToolInvocation {
  const { command = [], env = [] } = agent;
  const about = { name: "agent", description: "", parameters: {}, effect: "once", approval: false } as const;
  return {
    ...work,
    tool: { ...about, kind: "command", command, env, network: true, sandbox: true },
    args: {},
    idempotencyKey: "",
    mayRunUnconfined: false,
    approvedChange: undefined,
    playbook: undefined,
  };
}

export async function askAgent(work: AgentWork, scope: Scope): Promise<WorkResult> {
  const { ports, control, shared } = scope;
  const { run, speaker: task, seq: request } = work;
  const watch = watchLimits(ports.clock, work, control, "agent");
  shared.receivedChars = 0;
  const call: AgentCall = {
    work,
    signal: control.signal,
    isCalledOff: scope.isCalledOff,
    report: scope.report,
    onProgress(text) {
      watch.hear();
      if (text)
        ports.observer.signalled?.({
          type: "text",
          run,
          nonce: work.nonce,
          task,
          request,
          offset: shared.receivedChars,
          text,
        });
      shared.receivedChars += text.length;
    },
  };
  let ending: AgentEnding = { kind: "fatal", message: "" };
  try {
    const invocation = asCommand(work);
    const folder = work.agent.command && (await ports.workspaces.folder(work));
    const talk = async (): Promise<{ status: "unknown" | "ok"; output: "" }> => {
      ending = await ports.agents.turn(folder ? { ...call, program: { invocation, folder } } : call);
      return { status: control.signal.aborted ? "unknown" : "ok", output: "" } as const;
    };
    const { changed } = folder
      ? await ports.workspaces.track(invocation, talk)
      : await talk().then(() => ({ changed: undefined }));
    return resultOf(ending, watch.cutOff?.message, changed);
  } catch (error) {
    return { type: "model", result: { kind: "fatal", message: messageOf(error) } };
  } finally {
    watch.stop();
  }
}

function resultOf(
  ending: AgentEnding,
  cutOff: string | undefined,
  changed: Extract<WorkResult, { type: "model" }>["changed"],
): WorkResult {
  if (ending.kind === "opened") return { type: "opened", session: ending.session, message: ending.message };
  const isCutOff = cutOff !== undefined && ending.kind !== "reply";
  return {
    type: "model",
    changed,
    result: isCutOff ? { kind: "fatal", message: `${cutOff} ${ending.message}`.trim() } : ending,
  };
}

export async function stayWithAgent(
  work: Extract<Work, { type: "stay" }>,
  { ports, control }: Scope,
): Promise<undefined> {
  if (!control.signal.aborted) await once(control.signal, "abort");
  await ports.agents.leave(work);
  return undefined;
}
