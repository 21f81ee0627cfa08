import { ArtelError } from "../../../schemas/errors.ts";
import type { Event } from "../../../schemas/events.ts";
import { modelCallAt } from "../../core/debugging/index.ts";
import { encodeRequest } from "../../models/index.ts";

export interface RebuiltRequest {
  readonly seq: number;
  readonly task: string;
  readonly model: string;
  /** The request's body, byte for byte. */
  readonly body: string;
  readonly hash: string;
  /** Both are null while the call has no recorded outcome. */
  readonly recordedHash: string | null;
  readonly matches: boolean | null;
}

export function rebuildRequest(events: readonly Event[], at: number): RebuiltRequest {
  const { seq, task, recordedHash = null, versions } = modelCallAt(events, at);
  const rebuilt = versions.map(({ team, request }) => ({
    model: `${request.provider}/${request.model}`,
    ...encodeRequest(team, request),
  }));
  const sent = rebuilt.find(({ hash }) => hash === recordedHash) ?? rebuilt.at(-1);
  if (!sent) throw new ArtelError("not_found", `The team has no role for ${task}.`, "That call was never sent.");
  return { seq, task, ...sent, recordedHash, matches: recordedHash === null ? null : sent.hash === recordedHash };
}
