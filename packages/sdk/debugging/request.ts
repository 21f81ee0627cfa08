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
  const { seq, task, recordedHash = null, team, request } = modelCallAt(events, at);
  const { body, hash } = encodeRequest(team, request);
  const matches = recordedHash === null ? null : hash === recordedHash;
  return { seq, task, model: `${request.provider}/${request.model}`, body, hash, recordedHash, matches };
}
