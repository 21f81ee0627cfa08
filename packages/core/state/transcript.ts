import type { Basis, Colleagues, EventData, Folder, IncludedFile, NoteSubject } from "../../../schemas/events.ts";
import type { Json } from "../../../schemas/json.ts";
import type { CallStatus } from "../../../schemas/outcome.ts";
import type { MemoryHint } from "../../../schemas/playbook.ts";

export interface CallResult {
  readonly status: CallStatus | "in_doubt";
  readonly output: Json;
  readonly expired?: true | undefined;
  /** The ids of its pictures. */
  readonly media?: readonly string[] | undefined;
  /** The instructions that it has brought. They follow the results of its turn. */
  readonly files?: readonly IncludedFile[] | undefined;
}

/** One thing said in a conversation. Entries point at the events' own data, so nothing is held twice. */
export type Entry = { readonly seq: number } & (
  | {
      readonly kind: "briefing";
      readonly basis: Basis;
      /** Set when the attempt continues a conversation: the basis that the agent was last told of. */
      readonly known: Basis | undefined;
      readonly feedback: string | undefined;
      /** Set when a review is made again: who has changed which files. */
      readonly again?: string | undefined;
      /** The included files that it has not been given before. */
      readonly files?: readonly IncludedFile[] | undefined;
      readonly colleagues?: Colleagues | undefined;
      readonly folder?: Folder | undefined;
      readonly diff?: string | undefined;
      /** Why it lacks some MCP servers. */
      readonly absent?: readonly string[] | undefined;
    }
  | { readonly kind: "reply"; readonly reply: EventData<"model.replied"> }
  | ({ readonly kind: "result"; readonly call: string; readonly tool: string } & CallResult)
  | { readonly kind: "note"; readonly text: string; readonly about: NoteSubject | "question" }
  | { readonly kind: "instructions"; readonly files: readonly IncludedFile[] }
  | { readonly kind: "step"; readonly index: number; readonly memories: readonly MemoryHint[] }
);
export type EntryOf<Kind extends Entry["kind"]> = Extract<Entry, { kind: Kind }>;

/** A list that grows at its end without copying, which keeps replay linear and lets a side turn branch off it. */
export type Transcript = { readonly last: Entry; readonly before: Transcript } | undefined;

export const extend = (before: Transcript, last: Entry): Transcript => ({ last, before });

/** Undefined if `transcript` has not grown from `earlier`. */
export function entriesSince(transcript: Transcript, earlier: Transcript): Entry[] | undefined {
  const entries: Entry[] = [];
  for (let node = transcript; node !== earlier; node = node.before) {
    if (!node) return undefined;
    entries.push(node.last);
  }
  return entries.reverse();
}

export const entriesOf = (transcript: Transcript): Entry[] => entriesSince(transcript, undefined) ?? [];

export function lastEntry<Kind extends Entry["kind"]>(
  transcript: Transcript,
  kind: Kind,
  matches: (entry: EntryOf<Kind>) => boolean = () => true,
): EntryOf<Kind> | undefined {
  for (let node = transcript; node; node = node.before) {
    if (node.last.kind === kind && matches(node.last as EntryOf<Kind>)) return node.last as EntryOf<Kind>;
  }
  return undefined;
}
