import { messageOf } from "../../../schemas/errors.ts";
import type { Work } from "../../core/state/work.ts";
import type { Lease, SetUp } from "../ports.ts";
import type { Scope } from "./scope.ts";
import { callTool } from "./tool.ts";
/** Resolves with the lease, or with undefined if the task did not get the workspace. */
export async function acquireWorkspace(
  { claim, setups }: Extract<Work, { type: "acquire" }>,
  { ports, control: { signal }, report }: Scope,
): Promise<Lease | undefined> {
  const setUp: SetUp = async (folder) => {
    for (const setup of setups) {
      signal.throwIfAborted();
      const control = new AbortController();
      signal.addEventListener("abort", () => control.abort());
      const result = await callTool(ports, setup, folder, control);
      report({ type: "setUp", tool: setup.tool.name, result });
      if (result.status !== "ok") throw new Error(`The setup command "${setup.tool.name}" did not succeed.`);
    }
  };
  try {
    const lease = await ports.workspaces.acquire(claim, signal, setups.length > 0 ? setUp : undefined);
    report({ type: "acquired", snapshot: lease.snapshot, snapshotFollows: !!lease.capturing, lacks: lease.lacks });
    const capturing = lease.capturing?.then((snapshot) => {
      report({ type: "captured", snapshot });
      return snapshot;
    });
    return { ...lease, capturing };
  } catch (error) {
    report({ type: "broke", message: messageOf(error) });
    return undefined;
  }
}
