import { createHash } from "node:crypto";
import { awaitedRequest, type ModelReply, type ModelRequest, RunState } from "../../../packages/core/index.ts";
import { withoutFolderNote } from "../../../packages/core/prompts/surroundings.ts";
import type { Event, EventData } from "../../../schemas/types.ts";

const CALL_ID = /call_[a-z\d]+_\d+_\d+/g;

/** Each trial has a folder of its own. */
const anywhere = (_: string, value: unknown): unknown => (typeof value === "string" ? withoutFolderNote(value) : value);

/** Call ids differ from run to run, so each stands as the place of its first mention. */
function identify({ editedSeq: _, messages, ...settings }: ModelRequest): { key: string; ids: string[] } {
  const places = new Map<string, number>();
  const text = JSON.stringify([settings, messages.map(({ seq: _, ...message }) => message)], anywhere).replace(
    CALL_ID,
    (id) => {
      if (!places.has(id)) places.set(id, places.size);
      return `call_${places.get(id)}`;
    },
  );
  return { key: createHash("sha256").update(text).digest("hex"), ids: [...places.keys()] };
}

/** The replies that earlier runs have paid for. */
export class PaidReplies {
  readonly #replies: Map<string, { readonly ids: string[]; readonly reply: EventData<"model.replied"> }> = new Map();

  /** Of two replies to one request, the one that was added first counts. */
  add(events: readonly Event[]): this {
    const [first, ...rest] = events;
    const state = RunState.from(first ? [first] : []);
    const asked = new Map<number, ReturnType<typeof identify>>();
    for (const event of rest) {
      state.apply(event);
      const task = event.type === "model.requested" && state.tasks.get(event.task ?? "");
      const request = task && awaitedRequest(state, task);
      if (request) asked.set(event.seq, identify(request));
      const known = event.type === "model.replied" && asked.get(event.data.request);
      if (known && !this.#replies.has(known.key)) this.#replies.set(known.key, { ids: known.ids, reply: event.data });
    }
    return this;
  }

  find(request: ModelRequest): ModelReply | undefined {
    const { key, ids } = identify(request);
    const found = this.#replies.get(key);
    if (!found) return undefined;
    const { text, calls, finish, opaque, usage } = found.reply;
    const renamed = (written: string): string => written.replace(CALL_ID, (id) => ids[found.ids.indexOf(id)] ?? id);
    const { cost: _, ...counts } = usage;
    return {
      kind: "reply",
      text,
      finish,
      opaque,
      usage: counts,
      calls: calls.map((call) => ({ name: call.name, arguments: renamed(call.arguments) })),
    };
  }
}
