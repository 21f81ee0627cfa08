import { randomUUID } from "node:crypto";
import type { z } from "zod";
import type { RunService } from "../../packages/hosting/run-service.ts";
import { StartRequest } from "../../schemas/api.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { firstIssue } from "../../schemas/read-event.ts";
import type { Unaddressed } from "../../schemas/types.ts";
import type { TeamOutline } from "./team-outline.ts";

export type Steering = Extract<Unaddressed, { type: "reply" | "tell" | "cancel" }>;

/** All that MCP and A2A can reach. A gateway opens one for each request, so it can hold the rights of one caller. */
export interface ServedTeams extends Pick<RunService, "summary" | "list" | "events"> {
  readonly mayReply: boolean;
  teams(): Promise<TeamOutline[]>;
  /** Resolves with the run's id once it is durable. */
  start(request: StartRequest): Promise<string>;
  /** A command that is sent again under one `id` acts once. */
  steer(run: string, command: Steering, id?: string): Promise<void>;
  /** What the caller may be told of an error. */
  explain(error: unknown): string;
}

export interface ServingParts {
  readonly runs: Pick<RunService, "summary" | "list" | "events" | "submit">;
  readonly mayReply: boolean;
  teams(): Promise<TeamOutline[]>;
  start(request: z.output<typeof StartRequest>): Promise<string>;
  /** Hears of the errors that were not written for a person. */
  onError(error: unknown): void;
}

export const onlyPeopleReply = (): ArtelError =>
  new ArtelError(
    "unauthorized",
    "Only a person may reply to what this run asks.",
    "Have one do so in Artel's console or on its command line.",
  );

export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new ArtelError("invalid_request", `Invalid input: ${firstIssue(result.error)}.`, "Mend it, and send it again.");
}

export const serveTeams = ({ runs, mayReply, teams, start, onError }: ServingParts): ServedTeams => ({
  mayReply,
  teams,
  start: async (request) => start(checked(StartRequest, request)),
  summary: (run) => runs.summary(run),
  list: (page) => runs.list(page),
  events: (run, options) => runs.events(run, options),
  async steer(run, command, id = randomUUID()) {
    if (command.type === "reply" && !mayReply) throw onlyPeopleReply();
    await runs.submit({ ...command, id, run });
  },
  explain(error) {
    if (error instanceof ArtelError) return error.message;
    // It may hold paths and queries.
    onError(error);
    return "Artel met an unexpected error. Its log has the cause.";
  },
});
