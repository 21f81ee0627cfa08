import { A2AError, RequestMalformedError, TaskNotFoundError, UnsupportedOperationError } from "@a2a-js/sdk/errors";
import { hasCode } from "../../../schemas/errors.ts";
import type { ServedTeams } from "../served-teams.ts";

/** The SDK sends an error's message as it is, so each passes through here. */
export function protocolError(served: ServedTeams, error: unknown): A2AError {
  if (error instanceof A2AError) return error;
  const message = served.explain(error);
  if (hasCode(error, "not_found")) return new TaskNotFoundError(message);
  if (hasCode(error, "invalid_request")) return new RequestMalformedError(message);
  if (hasCode(error, "conflict", "unauthorized")) return new UnsupportedOperationError(message);
  return new A2AError(message);
}
