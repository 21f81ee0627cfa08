import { ofOtherTeam } from "../../../packages/hosting/refusals.ts";
import { isAtRest } from "../../../packages/sdk/backends/following.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { Reply } from "../../../schemas/question.ts";
import type { Summary } from "../../../schemas/types.ts";
import { checked, type ServedTeams } from "../served-teams.ts";
import { cancelRun, isWorthAnAnswer, waitFor } from "../waiting.ts";
import { CancelInput, ReplyInput, TeamInput, WaitInput } from "./catalog.ts";
import type { Progress } from "./progress.ts";

/** One call of a tool. */
export interface Call {
  readonly served: ServedTeams;
  readonly input: unknown;
  readonly progress: Progress;
  readonly seconds: number;
  readonly stops: readonly AbortSignal[];
  /** Whether the caller has cancelled it in a way that is meant for the run too. */
  isWithdrawn(isNamed: boolean): boolean;
}

function wait({ served, progress, seconds, stops }: Call, run: string, isEnough = isWorthAnAnswer): Promise<Summary> {
  const look = (summary: Summary): boolean => {
    if (isEnough(summary)) return true;
    progress.show(summary);
    return false;
  };
  return waitFor(served, run, { stops, seconds, isEnough: look });
}

export async function callTeam(call: Call, team: string): Promise<Summary> {
  const { served } = call;
  const input = checked(TeamInput, call.input);
  const id = await served.start({ team, ...input });
  const { team: owner } = await served.summary(id);
  if (owner !== team) throw ofOtherTeam(id, owner);
  const summary = await wait(call, id);
  return call.isWithdrawn(input.id !== undefined) ? cancelRun(served, id, call.stops) : summary;
}

export async function callWait(call: Call): Promise<Summary> {
  const { id, seconds = call.seconds } = checked(WaitInput, call.input);
  // To return at once with a question that only a person can answer would have the model call in a loop.
  const known = call.served.mayReply ? [] : (await call.served.summary(id)).questions.map((question) => question.id);
  const isEnough = (summary: Summary): boolean =>
    summary.status === "waiting" ? summary.questions.some(({ id }) => !known.includes(id)) : isAtRest(summary);
  return wait({ ...call, seconds }, id, isEnough);
}

export async function callCancel({ served, input, stops }: Call): Promise<Summary> {
  return cancelRun(served, checked(CancelInput, input).id, stops);
}

export async function callReply(call: Call): Promise<Summary> {
  const { id, question, text, approve } = checked(ReplyInput, call.input);
  if (text === undefined && approve === undefined)
    throw new ArtelError("invalid_request", "The reply is empty.", "Give `text` to answer, or `approve` to decide.");
  const reply = checked(Reply, approve === undefined ? { text } : { approve, ...(text && { reason: text }) });
  await call.served.steer(id, { type: "reply", question, reply });
  return wait(call, id);
}
