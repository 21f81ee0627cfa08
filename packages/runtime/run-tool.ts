import { formatDuration } from "../../schemas/duration.ts";
import { messageOf } from "../../schemas/errors.ts";
import type { ToolInvocation, ToolOutcome } from "../core/index.ts";
import type { Ports } from "./ports.ts";

/** How long an aborted tool has to end its processes. A user's function may never return at all. */
const GRACE_MS = 500;

async function invoke(
  { tools, workspaces }: Ports,
  invocation: ToolInvocation,
  signal: AbortSignal,
): Promise<ToolOutcome> {
  try {
    const folder = await workspaces.folder(invocation);
    const call = (): Promise<ToolOutcome> => {
      signal.throwIfAborted();
      return tools.run(invocation, folder, signal);
    };
    return await (workspaces.track ? workspaces.track(invocation, call) : call());
  } catch (error) {
    return { status: "broken", output: messageOf(error) };
  }
}

export function runTool(ports: Ports, invocation: ToolInvocation, control: AbortController): Promise<ToolOutcome> {
  const { clock } = ports;
  const { signal } = control;
  return new Promise((resolve) => {
    let stopTimer = clock.after(invocation.timeoutMs, () => control.abort());
    const settle = (outcome?: ToolOutcome): void => {
      stopTimer();
      signal.removeEventListener("abort", giveGrace);
      if (outcome && !signal.aborted) {
        resolve(outcome);
        return;
      }
      // Only after a timeout is this recorded: any other abort means that nobody waits for the outcome.
      const sofar = outcome && "output" in outcome && typeof outcome.output === "string" ? outcome.output : "";
      const notice = `${invocation.tool.name} timed out after ${formatDuration(invocation.timeoutMs)}, and was stopped.`;
      resolve({ status: "unknown", output: sofar ? `${notice}\n${sofar}` : notice });
    };
    const giveGrace = (): void => {
      stopTimer();
      stopTimer = clock.after(GRACE_MS, () => settle());
    };
    signal.addEventListener("abort", giveGrace);
    void invoke(ports, invocation, signal).then(settle);
  });
}
