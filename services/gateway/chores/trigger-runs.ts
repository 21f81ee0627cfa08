import { z } from "zod";
import type { RunState } from "../../../packages/core/index.ts";
import { hasCode } from "../../../schemas/errors.ts";
import type { Backend } from "../backend.ts";
import { BY_TRIGGER, startRun } from "../start-run.ts";

/** What one tick or record asks for. */
export type Firing = Parameters<typeof startRun>[1] & { readonly id: string };

/** Whether a trigger started this run for the firing. */
function isRunOf(firing: Firing, { context }: RunState): boolean {
  const { command = "", isFresh, startedBy, request } = context;
  if (command.startsWith(BY_TRIGGER)) return true;
  // In stored runs that id may be bare. A trigger's run is then one that a server started in nobody's name.
  return z.uuid().safeParse(command).success && isFresh && startedBy === undefined && request === firing.request;
}

/** Resolves with whether the firing has its run under this id, by this call or an earlier one. */
async function take(backend: Backend, firing: Firing, origin: Parameters<typeof startRun>[2]): Promise<boolean> {
  const refusal = await startRun(backend, firing, origin).then(
    () => undefined,
    (error: unknown) => {
      // Another gateway may have been quicker.
      if (!hasCode(error, "conflict", "run_busy")) throw error;
      return error;
    },
  );
  try {
    return isRunOf(firing, await backend.runs.state(firing.id));
  } catch (error) {
    // `retain` may have deleted it already.
    if (hasCode(error, "not_found") && !refusal) return true;
    throw error;
  }
}

/** Anyone can foresee the id and take it. All gateways then try the same further ids, and so still start one run. */
export async function fire(
  backend: Backend,
  firing: Firing,
  kind: string,
  headers: Record<string, string> = {},
): Promise<void> {
  for (let count = 1; ; count++) {
    const id = count === 1 ? firing.id : `${firing.id}-${count}`;
    const hasRun = await take(backend, { ...firing, id }, { route: `trigger/${kind}`, headers });
    if (hasRun) return;
    backend.logger.warn({ run: id }, "another run has the id of a trigger's run, which takes the next");
  }
}
