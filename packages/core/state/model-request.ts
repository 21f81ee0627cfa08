import type { Media, Opaque, Role, Tool, ToolCall } from "../../../schemas/types.ts";

export interface MediaPart {
  readonly type: "media";
  readonly media: Media;
  /** Of an attachment. */
  readonly name?: string | undefined;
  /** A PDF's own text, for a service that takes no PDF. */
  readonly text?: string | undefined;
}

export interface TextPart {
  readonly type: "text";
  readonly text: string;
  /** Other agents are likely to be sent the same, up to the end of this part. */
  readonly endsShared?: true;
}

/** A piece of what a message says. */
export type Part = TextPart | MediaPart;

export const textContent = (text: string): Part[] => [{ type: "text", text }];

export const textOf = ({ content }: Pick<Message, "content">): string =>
  content.reduce((all, part) => (part.type === "text" ? all + part.text : all), "");

export const mediaOf = ({ content }: Pick<Message, "content">): MediaPart[] =>
  content.filter((part) => part.type === "media");

/**
 * One message of a model request, in no vendor's shape. It is the same object in every request that holds it, so an
 * adapter can serialise it once. A call's `arguments` are always a JSON object.
 */
export type Message = { readonly seq: number; readonly content: readonly Part[] } & (
  | { readonly role: "user" }
  | {
      readonly role: "assistant";
      readonly calls: readonly ToolCall[];
      readonly opaque: Opaque | undefined;
    }
  | {
      readonly role: "tool";
      readonly call: string;
      readonly tool: string;
      readonly isError: boolean;
    }
);

/** A tool as a model is told of it. */
export type ToolOffer = Pick<Tool, "name" | "description" | "parameters">;

/** How a request is to be cached. */
export interface Caching {
  /** A person may take their time before the next turn. */
  readonly isLong: boolean;
  /** No further turn is likely, so only what is shared is worth writing. */
  readonly isLastTurn: boolean;
  /** It only keeps the entry alive, and wants no reply. */
  readonly isRefresh?: true;
}

/** What a model is sent: a projection of the log, never stored. */
export interface ModelRequest {
  readonly provider: string;
  readonly model: string;
  readonly system: string;
  /** The first is the user's. Several of the user's may follow one another. */
  readonly messages: readonly Message[];
  readonly tools: readonly ToolOffer[];
  /** The service may search the web, if its API can. */
  readonly webSearch?: true | undefined;
  readonly maxOutputTokens: number;
  readonly contextTokens: number;
  readonly temperature?: number | undefined;
  readonly effort?: Role["effort"];
  readonly tier?: Role["tier"];
  /** A run in the first wording has none. */
  readonly caching?: Caching | undefined;
  /** Replies before this seq were made to a conversation that has been edited since, which voids their signatures. */
  readonly editedSeq: number;
}
