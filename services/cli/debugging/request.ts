import { modelCallAt } from "../../../packages/core/debugging/index.ts";
import { encodeRequest } from "../../../packages/models/index.ts";
import type { Event } from "../../../schemas/types.ts";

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

type Call = ReturnType<typeof modelCallAt>;

/** The last call to the same provider that was answered before this one was made. */
function answeredBefore(events: readonly Event[], { seq, request }: Call): Call | undefined {
  const earlier = events.slice(0, seq).findLast((event) => {
    const asked = event.type === "model.replied" ? events[event.data.request - 1] : undefined;
    return asked?.type === "model.requested" && asked.data.model.startsWith(`${request.provider}/`);
  });
  return earlier && modelCallAt(events, earlier.seq);
}

export function rebuildRequest(events: readonly Event[], at: number): RebuiltRequest {
  const call = modelCallAt(events, at);
  const { seq, task, recordedHash = null, team, request } = call;
  const { body, hash } = encodeRequest(team, request, recordedHash === null ? answeredBefore(events, call) : call);
  const matches = recordedHash === null ? null : hash === recordedHash;
  return { seq, task, model: `${request.provider}/${request.model}`, body, hash, recordedHash, matches };
}
