import type { ModelReply, ModelRequest } from "../../../packages/core/index.ts";
import type { PaidReply } from "../../../packages/runtime/ports.ts";
import { identify, repliesIn, replyFrom } from "../../../packages/runtime/reuse.ts";
import type { Event } from "../../../schemas/types.ts";

/** The replies that earlier runs have paid for, whatever their team, context or age. */
export class PaidReplies {
  readonly #replies: Map<string, PaidReply["reply"]> = new Map();

  /** Of two replies to one request, the one that was added first counts. */
  add(events: readonly Event[]): this {
    for (const { key, reply, wasReused } of repliesIn(events, () => null))
      if (!wasReused && !this.#replies.has(key)) this.#replies.set(key, reply);
    return this;
  }

  find(request: ModelRequest): ModelReply | undefined {
    const identity = identify(request);
    const found = this.#replies.get(identity.key);
    return found && replyFrom(found, identity);
  }
}
