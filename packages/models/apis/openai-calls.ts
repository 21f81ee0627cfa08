import { isJsonObject, type Json, type JsonObject, parseJson } from "../../../schemas/json.ts";
import type { ModelReply } from "../../core/index.ts";
import { asArguments, asObject, asString } from "../json.ts";

interface Fragment {
  readonly index: Json | undefined;
  readonly id: string;
  readonly name: string;
  readonly args: string;
}

interface Draft {
  id: string;
  name: string;
  arguments: string;
  /** Its name came again after its arguments were whole: an echo, or the opening of a second call to that tool. */
  wasNamedAgain?: boolean;
  /** Where Gemini puts the signature that it wants back. */
  extra?: Json;
}

const opensObject = (text: string): boolean => text.trimStart().startsWith("{");
const isWholeObject = (text: string): boolean => text.trimEnd().endsWith("}") && isJsonObject(parseJson(text));

/** Neither indexes nor ids can be trusted: servers leave them out, repeat one for every call, or renew one for every fragment. */
function continues(draft: Draft, { id, name, args }: Fragment): boolean {
  if (!name) return !(draft.wasNamedAgain && opensObject(args));
  if (!draft.name) return true;
  if (name !== draft.name) return false;
  const isOtherId = id !== "" && draft.id !== "" && id !== draft.id;
  if (draft.arguments === "") return !isOtherId;
  if (!isWholeObject(draft.arguments)) return !(isOtherId && args === "");
  // The call is complete, so this starts another, unless it only repeats the call: bare, or whole under the same id.
  return !isOtherId && (args.trim() === "" || (id !== "" && args === draft.arguments));
}

function extend(draft: Draft, { id, name, args }: Fragment): void {
  draft.wasNamedAgain ||= name !== "" && args === "" && isWholeObject(draft.arguments);
  // Some servers open a call with "{}" before its real arguments, and some close it by sending them all once more.
  const replaces = draft.arguments === "{}" ? opensObject(args) : args === draft.arguments && isWholeObject(args);
  draft.arguments = replaces ? args : draft.arguments + args;
  draft.id ||= id;
  draft.name ||= name;
}

/** Puts tool calls together from the fragments of a Chat Completions stream. */
export class CallFragments {
  readonly #api: string;
  readonly #drafts: Draft[] = [];
  readonly #byIndex = new Map<Json | undefined, Draft>();
  readonly #byId = new Map<string, Draft>();

  constructor(api: string) {
    this.#api = api;
  }

  /** `isWhole`: it comes from a reply that was not streamed. Returns how many characters it holds. */
  add(sent: JsonObject, isWhole: boolean): number {
    const { name, arguments: args } = asObject(sent.function);
    const index = sent.index ?? undefined;
    const fragment = { index, id: asString(sent.id), name: asString(name), args: asArguments(args) };
    const open = isWhole ? undefined : this.#open(fragment);
    const draft = open && continues(open, fragment) ? open : this.#start(fragment.name || (open?.name ?? ""));
    extend(draft, fragment);
    if (sent.extra_content) draft.extra = sent.extra_content;
    if (index !== undefined) this.#byIndex.set(index, draft);
    if (fragment.id) this.#byId.set(fragment.id, draft);
    return fragment.name.length + fragment.args.length;
  }

  /** The call that a fragment seems to belong to. */
  #open({ index, id, name }: Fragment): Draft | undefined {
    const atIndex = this.#byIndex.get(index);
    const withId = this.#byId.get(id);
    if (atIndex) return withId && atIndex.id !== "" && atIndex.id !== id ? withId : atIndex;
    const last = withId ?? this.#drafts.at(-1);
    if (index === undefined) return last;
    // A new index is a new call, unless it brings nothing but arguments that the last call still lacks.
    const isStray = !name && (id === "" || withId) && last && !isWholeObject(last.arguments);
    return isStray ? last : undefined;
  }

  #start(name: string): Draft {
    const draft = { id: "", name, arguments: "" };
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
