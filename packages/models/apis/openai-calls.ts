import { isJsonObject, type Json, type JsonObject } from "../../../schemas/json.ts";
import type { ModelReply } from "../../core/index.ts";
import { asArguments, asObject, asString, fromJson } from "../json.ts";

interface Draft {
  id: string;
  name: string;
  arguments: string;
  /** Where Gemini puts the signature that it wants back. */
  extra?: Json;
}

const isWholeObject = (text: string): boolean => text.trimEnd().endsWith("}") && isJsonObject(fromJson(text));

/** Neither indexes nor ids can be trusted: servers leave them out, repeat one for every call, or renew one for every fragment. */
function continues(draft: Draft, id: string, name: string, args: string): boolean {
  if (!name || !draft.name) return true;
  if (name !== draft.name) return false;
  const isOtherId = id !== "" && draft.id !== "" && id !== draft.id;
  if (draft.arguments === "") return !isOtherId;
  if (!isWholeObject(draft.arguments)) return !(isOtherId && (args === "" || args.trimStart().startsWith("{")));
  // The call is complete, so this starts another, unless it only repeats the call: bare, or whole under the same id.
  return !isOtherId && (args.trim() === "" || (id !== "" && args === draft.arguments));
}

/** Puts tool calls together from the fragments of a Chat Completions stream. */
export class CallFragments {
  readonly #api: string;
  readonly #drafts: Draft[] = [];
  readonly #byIndex = new Map<Json, Draft>();
  readonly #byId = new Map<string, Draft>();

  constructor(api: string) {
    this.#api = api;
  }

  /** Returns how many characters the fragment holds. */
  add(fragment: JsonObject, isWhole: boolean): number {
    const { name: givenName, arguments: givenArguments } = asObject(fragment.function);
    const [id, name, args] = [asString(fragment.id), asString(givenName), asArguments(givenArguments)];
    const index = fragment.index ?? undefined;
    const open = isWhole ? undefined : this.#open(index, id, name);
    const draft = open && continues(open, id, name, args) ? open : this.#start();
    const isRepeat = name !== "" && args === draft.arguments && isWholeObject(args);
    // Some servers open a call with "{}" and then stream the real arguments.
    if (draft.arguments === "{}" && args.trimStart().startsWith("{")) draft.arguments = args;
    else if (!isRepeat) draft.arguments += args;
    draft.id ||= id;
    draft.name ||= name;
    if (fragment.extra_content) draft.extra = fragment.extra_content;
    if (index !== undefined) this.#byIndex.set(index, draft);
    if (id) this.#byId.set(id, draft);
    return name.length + args.length;
  }

  #open(index: Json | undefined, id: string, name: string): Draft | undefined {
    const [atIndex, withId] = [index === undefined ? undefined : this.#byIndex.get(index), this.#byId.get(id)];
    if (atIndex) return withId && atIndex.id !== id ? withId : atIndex;
    if (index !== undefined && name) return undefined;
    const last = withId ?? this.#drafts.at(-1);
    // A new index with no name is a stray fragment only while the last call still lacks something.
    return index !== undefined && last && isWholeObject(last.arguments) ? undefined : last;
  }

  #start(): Draft {
    const draft = { id: "", name: "", arguments: "" };
    this.#drafts.push(draft);
    return draft;
  }

  areWhole(): boolean {
    return this.#drafts.length > 0 && this.#drafts.every((draft) => isWholeObject(draft.arguments));
  }

  calls(): ModelReply["calls"] {
    return this.#drafts
      .filter((draft) => draft.name !== "" || draft.arguments.trim() !== "")
      .map(({ name, arguments: args, extra }) => ({
        name,
        arguments: args,
        ...(extra !== undefined && { opaque: { api: this.#api, value: { extra_content: extra } } }),
      }));
  }
}
