import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";
import { OverBudget } from "../../packages/hosting/intake.ts";
import { CAPS } from "../../schemas/caps.ts";
import { ArtelError, type ErrorCode } from "../../schemas/errors.ts";
import type { ApiError } from "../../schemas/types.ts";

const RETRY_AFTER_SECONDS = 1;
const SHOWN_FIELD_CHARS = 200;
const SEE_SCHEMA = "/openapi.json describes every request.";

/**
 * The status follows from the error's code, but for these:
 *
 * - 403: No grant allows the request, or its `Host` or `Origin` is foreign.
 * - 413: The body, or a text in it, is over its cap.
 * - 415: The body is not marked `application/json`.
 */
export const STATUS: Record<ErrorCode, ContentfulStatusCode> = {
  invalid_team: 400,
  invalid_request: 400,
  unauthorized: 401,
  not_found: 404,
  conflict: 409,
  run_busy: 409,
  overloaded: 429,
  over_budget: 429,
  missing_key: 500,
  missing_tool: 500,
  workspace_unusable: 500,
  log_damaged: 500,
  log_too_new: 500,
  fenced: 503,
  interrupted: 503,
  storage_failed: 503,
  unavailable: 503,
};

/** An error for which HTTP has more to say than its code does. */
export class Refusal extends ArtelError {
  readonly status: ContentfulStatusCode;
  readonly field: string | undefined;

  constructor(status: ContentfulStatusCode, code: ErrorCode, problem: string, remedy: string, field?: string) {
    super(code, problem, remedy);
    this.status = status;
    this.field = field;
  }
}

export function badField(path: string, fault: string, remedy: string, status: 400 | 413 = 400): Refusal {
  const field = path.slice(0, SHOWN_FIELD_CHARS);
  return new Refusal(status, "invalid_request", `Invalid ${field}: ${fault}.`, remedy, field);
}

export const invalidInput = ({ issues }: z.ZodError, place: readonly PropertyKey[] = []): Refusal =>
  refusalOf(issues, place);

function refusalOf([issue]: readonly z.core.$ZodIssue[], parent: readonly PropertyKey[]): Refusal {
  const path = [...parent, ...(issue?.path ?? [])];
  if (issue?.code === "invalid_union" && path.length === 0) {
    const [closest = []] = issue.errors.toSorted((a, b) => a.length - b.length);
    return refusalOf(closest, path);
  }
  if (issue?.code === "unrecognized_keys")
    return badField([...path, issue.keys[0]].join("."), "there is no such field", SEE_SCHEMA);
  const isOversized = issue?.code === "too_big" && issue.origin === "string" && issue.maximum >= CAPS.textChars;
  const fault = (issue?.message ?? "it is malformed").replace(/^Invalid (input|option): /, "");
  return badField(path.join(".") || "body", fault, SEE_SCHEMA, isOversized ? 413 : 400);
}

/** Hono's validators throw these two, and no others. */
function fromValidator({ status }: HTTPException): Refusal {
  return status === 415
    ? new Refusal(415, "invalid_request", "The body is not marked as JSON.", "Send Content-Type: application/json.")
    : badField("body", "it is not well-formed JSON", SEE_SCHEMA);
}

/** What was not written for a person may hold paths and queries, and so goes only to the server's log. */
export function describeFailure(thrown: unknown): { status: ContentfulStatusCode; body: ApiError } {
  const error = thrown instanceof HTTPException ? fromValidator(thrown) : thrown;
  if (!(error instanceof ArtelError)) {
    const problem = "The gateway met an unexpected error.";
    const remedy = "Its log has the cause.";
    return { status: 500, body: { error: { code: "internal", message: `${problem} ${remedy}`, problem, remedy } } };
  }
  const { code, message, problem, remedy } = error;
  const means = error.means.length > 0 ? [...error.means] : undefined;
  const { status, field } = error instanceof Refusal ? error : { status: STATUS[code], field: undefined };
  return { status, body: { error: { code, message, problem, remedy, means, field } } };
}

/** Only these are about the caller's own request. The others may name a provider, a file or a broker. */
const FOR_ANYONE: readonly ErrorCode[] = [
  "invalid_request",
  "unauthorized",
  "not_found",
  "conflict",
  "overloaded",
  "over_budget",
];

/** For a caller who may start runs, and read none. */
export function withoutInternals(error: unknown): unknown {
  if (!(error instanceof ArtelError) || FOR_ANYONE.includes(error.code)) return error;
  const { status } = describeFailure(error);
  return new Refusal(status, error.code, "The service cannot take that just now.", "Try again later.");
}

export function answerFailure(error: unknown, c: Context): Response {
  const { status, body } = describeFailure(error);
  if (status === 401) c.header("WWW-Authenticate", "Bearer");
  const seconds = error instanceof OverBudget ? Math.ceil((error.untilMs - Date.now()) / 1000) : RETRY_AFTER_SECONDS;
  if (status === 429 || status === 503) c.header("Retry-After", String(Math.max(seconds, 1)));
  return c.json(body, status);
}
