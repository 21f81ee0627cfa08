import { formatDuration } from "../../../schemas/duration.ts";
import { messageOf } from "../../../schemas/errors.ts";
import type { ToolInvocation, ToolOutcome } from "../../core/index.ts";
import { worksWithoutFolder } from "../../core/state/place.ts";
import { isOfKnowledge } from "../../core/task/queues.ts";
import { actsOutside } from "../../core/team/guarded.ts";
import type { Observer, Ports, Tracked } from "../ports.ts";
import { holdForApproval } from "./approval.ts";

/** How long an aborted tool has to end its processes. A user's function may never return at all. */
const GRACE_MS = 500;
const ON_ONE_FILE = ["read_file", "write_file", "edit_file"];

const broken = (error: unknown): ToolOutcome => ({ status: "broken", output: messageOf(error) });

const usesFolder = ({ tool, team, isolation }: ToolInvocation): boolean =>
  isolation.length > 0 || !(worksWithoutFolder(tool, team) || isOfKnowledge(tool) || tool.name === "fetch_url");

/** The time that it takes to record the call's changes does not count towards its timeout. */
export async function runTool(
  ports: Ports,
  invocation: ToolInvocation | undefined,
  control: AbortController,
): Promise<Tracked> {
  if (!invocation) return { result: broken("The team has changed, and no longer allows this call.") };
  const own = await ports.tools.definitionOf?.(invocation.team, invocation.tool.name);
  const mayNeedApproval = invocation.tool.approval || own?.tool.approval;
  const held = mayNeedApproval ? await holdForApproval(invocation, own) : undefined;
  if (held) return { result: held };
  if (invocation.standIn) return { result: invocation.standIn };
  if (invocation.onFoundFiles) return { result: await callOnFoundFiles(ports, invocation, control).catch(broken) };
  let result: ToolOutcome | undefined;
  try {
    // This machine need not have the workspace at all.
    const folder = usesFolder(invocation) ? await ports.workspaces.folder(invocation) : invocation.workspace;
    const tracked = await ports.workspaces.track(invocation, async () => {
      result = await callTool(ports, invocation, folder, control);
      return result;
    });
    if (invocation.instructed) return await withInstructions(ports, invocation, tracked, folder, control.signal);
    if (!invocation.isCheck || !usesFolder(invocation) || tracked.result.status !== "ok") return tracked;
    return { ...tracked, result: { ...tracked.result, snapshot: await ports.workspaces.snapshot(invocation) } };
  } catch (error) {
    // A call that has been made keeps its outcome.
    return result ? { result, changed: { paths: [], count: 0, gap: messageOf(error) } } : { result: broken(error) };
  }
}

/** Adds the instructions of the subfolders in which an agent's call has read or changed a file. */
async function withInstructions(
  ports: Ports,
  invocation: ToolInvocation,
  tracked: Tracked,
  folder: string,
  signal: AbortSignal,
): Promise<Tracked> {
  const { tool, args, instructed } = invocation;
  const isOnOneFile = tool.kind === "builtin" && ON_ONE_FILE.includes(tool.name) && tracked.result.status === "ok";
  const touched = isOnOneFile ? [String(args.path)] : (tracked.changed?.paths ?? []);
  if (touched.length === 0) return tracked;
  // The call has been made, and keeps its outcome.
  const files = await ports.tools
    .instructions({ ...invocation, ...instructed, touched }, folder, signal)
    .catch(() => []);
  return files.length > 0 ? { ...tracked, result: { ...tracked.result, files } } : tracked;
}

function callOnFoundFiles(ports: Ports, invocation: ToolInvocation, control: AbortController): Promise<ToolOutcome> {
  return ports.workspaces.onFoundFiles(invocation, async (folder) => {
    for (const setup of invocation.onFoundFiles?.setups ?? []) {
      const { status } = await callTool(ports, setup, folder, control);
      if (status !== "ok") throw new Error(`The setup command "${setup.tool.name}" did not succeed there.`);
    }
    return callTool(ports, invocation, folder, control);
  });
}

function withOutputSignals(invocation: ToolInvocation, observer: Observer): ToolInvocation {
  const { run, task, tool } = invocation;
  if (tool.kind !== "command" && tool.kind !== "script" && tool.name !== "bash") return invocation;
  return { ...invocation, onOutput: (text) => observer.signalled?.({ type: "output", run, task, text }) };
}

export async function callTool(
  { clock, tools, observer }: Ports,
  invocation: ToolInvocation,
  folder: string,
  control: AbortController,
): Promise<ToolOutcome> {
  const { signal } = control;
  signal.throwIfAborted();
  if (invocation.standIn) return invocation.standIn;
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
    // Nobody knows how far an adapter had come when it threw.
    const status = actsOutside(invocation.tool) ? "unknown" : "broken";
    void tools
      .run(withOutputSignals(invocation, observer), folder, signal)
      .then(settle, (error) => settle({ status, output: messageOf(error) }));
  });
}
