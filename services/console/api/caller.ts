import { type Context, createContext, useContext } from "react";
import type { RunState } from "../../../packages/core/index.ts";
import type { Caller, Right } from "../../../schemas/access.ts";
import { mayOnRun, NOBODY, type Ownership } from "../../../schemas/rights.ts";
import { keepDraftsOf } from "../drafts.ts";
import { gateway } from "./gateway.ts";

export async function loadCaller(signal: AbortSignal): Promise<Caller> {
  const caller = await gateway(signal).caller();
  keepDraftsOf(caller.sub);
  return caller;
}

export const CallerContext: Context<Caller> = createContext(NOBODY);

export const useCaller = (): Caller => useContext(CallerContext);

export const ownershipOf = ({ team, context }: RunState): Ownership => ({
  team: team.name,
  startedBy: context.startedBy,
  context: context.labels,
});

/** Give it the run as it now is, not as the slider shows it. */
export const useMay = (right: Right, run: RunState): boolean => mayOnRun(useCaller(), right, ownershipOf(run));
