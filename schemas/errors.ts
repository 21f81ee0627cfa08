import type { Means } from "./means.ts";

/** Why a request was refused, or could not be carried out. Services map these to exit codes and HTTP statuses. */
export type ErrorCode =
  /** The team has a mistake. */
  | "invalid_team"
  /** The request has a mistake, such as an unknown option. */
  | "invalid_request"
  /** There is no such team, run, open question, step, file or route. */
  | "not_found"
  /** The run's state forbids the request, or its id is taken by another brief. */
  | "conflict"
  /** Another live process owns the run. */
  | "run_busy"
  /** Another writer has taken the run over. */
  | "fenced"
  /** A model's key is not set. */
  | "missing_key"
  /** A function tool or a model object of the run was not supplied. */
  | "missing_tool"
  /** The workspace is missing, or not as the team needs it. */
  | "workspace_unusable"
  /** The log cannot be read. */
  | "log_damaged"
  /** The log is from a newer release. */
  | "log_too_new"
  /** The log cannot be written. */
  | "storage_failed"
  /** The gateway or the brokers are away. */
  | "unavailable"
  /** There is too much work. Nothing was changed. */
  | "overloaded"
  /** The run's tenant has spent what it may for now. */
  | "over_budget"
  /** The gateway refuses the token. */
  | "unauthorized"
  /** The process was told to stop, or `close()` was called. The run can be resumed. */
  | "interrupted";

/** An error meant for a person: `message` holds the cause and then the remedy. */
export class ArtelError extends Error {
  override readonly name = "ArtelError";
  readonly code: ErrorCode;
  readonly problem: string;
  readonly remedy: string;
  readonly means: readonly Means[];

  constructor(code: ErrorCode, problem: string, remedy: string, options?: ErrorOptions & { means?: readonly Means[] }) {
    super(`${problem}${problem.includes("\n") ? "\n" : " "}${remedy}`, options);
    this.code = code;
    this.problem = problem;
    this.remedy = remedy;
    this.means = options?.means ?? [];
  }
}

/** A front end's sentences for the means that it has. Each says what its command or option is for. */
export interface MeansWords {
  readonly actions: { readonly [Action in Extract<Means, { action: string }>["action"]]?: (run?: string) => string };
  readonly settings: { readonly [Setting in Extract<Means, { setting: string }>["setting"]]?: string };
}

export const sentencesFor = (words: MeansWords, all: readonly Means[]): string[] =>
  all.flatMap(
    (means) => ("action" in means ? words.actions[means.action]?.(means.run) : words.settings[means.setting]) ?? [],
  );

/** The error with its means put into those words, after its remedy. */
export function remedyIn(words: MeansWords, error: ArtelError): ArtelError {
  const { code, problem, remedy, means, cause } = error;
  const sentences = sentencesFor(words, means);
  return sentences.length === 0
    ? error
    : new ArtelError(code, problem, [remedy, ...sentences].join(" "), { cause, means });
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const hasCode = (error: unknown, ...codes: ErrorCode[]): boolean =>
  error instanceof ArtelError && codes.includes(error.code);

/** After such an error, a command may be in the log all the same. */
export const leavesInDoubt = (error: unknown): boolean =>
  error instanceof ArtelError && ["unavailable", "storage_failed", "fenced", "interrupted"].includes(error.code);
