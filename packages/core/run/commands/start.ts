import { ArtelError } from "../../../../schemas/errors.ts";
import type { Brief, CommandOf, Draft } from "../../../../schemas/types.ts";
import { event } from "../../task/rule.ts";

const NONCE_CHARS = 16;

export const newNonce = (random: () => number): string =>
  Array.from({ length: NONCE_CHARS }, () => Math.floor(random() * 36).toString(36)).join("");

export function start(
  { id, request, constraints, team, workspace, fresh }: CommandOf<"start">,
  random: () => number,
): Draft {
  return event("run.started", undefined, {
    request,
    constraints,
    team,
    workspace,
    ...(fresh && { fresh }),
    nonce: newNonce(random),
    command: id,
  });
}

type Briefed = { readonly request: string; readonly constraints: Readonly<Brief["constraints"]> };

/** Starting a run again is harmless, as long as it is the same run. */
export function assertSameBrief(run: string, recorded: Briefed, given: Briefed): void {
  const isSame =
    recorded.request === given.request && JSON.stringify(recorded.constraints) === JSON.stringify(given.constraints);
  if (!isSame)
    throw new ArtelError(
      "conflict",
      `Run ${run} exists with another brief.`,
      "Choose another id, or repeat the same request and constraints.",
    );
}
