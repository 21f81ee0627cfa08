import type { Json } from "../../../schemas/types.ts";

/** Sends a request to a path below the service's base, and gives the text of its answer. @throws Refused */
export type Ask = (
  method: "GET" | "POST" | "DELETE",
  path: string,
  body?: string | { readonly file: string },
) => Promise<string>;

export class Refused extends Error {
  readonly status: number;
  readonly body: Json;

  constructor(status: number, body: Json) {
    super(`The service answered ${status}.`);
    this.status = status;
    this.body = body;
  }
}

/** A batch as its service describes it. */
export interface Listed {
  readonly id: string;
  readonly createdMs: number;
  readonly hasEnded: boolean;
  /** Whether it could be the one of that ticket, which had at most so many calls. */
  couldBe(ticket: string, size: number): boolean;
  /** Why a call that has no line got none. Undefined if that shows it to be another batch. */
  readonly whyUnanswered: { readonly status: number; readonly message: string } | undefined;
  lines(): Promise<Line[]>;
  remove(): Promise<unknown>;
}

/** The outcome of one call: a whole response, or an error. */
export interface Line {
  readonly id: string;
  readonly status: number;
  readonly body: Json;
}

export interface Vendor {
  /** The path of one call, without what `Ask` puts before it. */
  readonly call: RegExp;
  /** `body` is a request's JSON. Gives the batch's id. */
  create(ask: Ask, ticket: string, calls: readonly { id: string; body: string }[], path: string): Promise<string>;
  get(ask: Ask, id: string): Promise<Listed>;
  /** The newest first. */
  page(ask: Ask, after: string | undefined): Promise<{ batches: Listed[]; hasMore: boolean }>;
}

export const jsonLines = (text: string): Json[] =>
  text
    .split("\n")
    .filter((line) => line.trim() !== "")
    .map((line) => JSON.parse(line));

/** A failure that is tried again, as an expired call is. */
export const PASSING = 503;
