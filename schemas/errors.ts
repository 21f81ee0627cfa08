import type { Means } from "./means.ts";

/** Why a request was refused, or could not be carried out. Services map these to exit codes and HTTP statuses. */
export type ErrorCode =
  | "invalid_team"
  | "invalid_request"
  | "not_found"
  /** The request is well formed, but the run's state forbids it. */
  | "conflict"
  /** A live process holds the run. */
  | "run_busy"
  /** Another writer has taken the run over. */
  | "fenced"
  | "missing_key"
  | "missing_tool"
  | "workspace_unusable"
  | "log_damaged"
  | "log_too_new"
  | "storage_failed"
  | "unavailable"
  | "overloaded"
  | "unauthorized"
  /** This process was told to stop; the run can be resumed. */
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

/** A front end's words for the means that it has. */
export interface MeansWords {
  readonly actions: { readonly [Action in Extract<Means, { action: string }>["action"]]?: (run: string) => string };
  readonly settings: { readonly [Setting in Extract<Means, { setting: string }>["setting"]]?: string };
}

/** The error with its means put into those words, after its remedy. */
export function remedyIn(words: MeansWords, error: ArtelError): ArtelError {
  const actions: string[] = [];
  const settings: string[] = [];
  for (const means of error.means) {
    const isAction = "action" in means;
    const text = isAction ? words.actions[means.action]?.(means.run ?? "RUN") : words.settings[means.setting];
    if (text === undefined) continue;
    if (isAction) actions.push(`\`${text}\``);
    else settings.push(text);
  }
  const sentences = [error.remedy];
  if (actions.length > 0) sentences.push(`Use ${actions.join(" or ")}.`);
  if (settings.length > 0)
    sentences.push(`The ${settings.length > 1 ? "settings are" : "setting is"} ${settings.join(" and ")}.`);
  if (sentences.length === 1) return error;
  return new ArtelError(error.code, error.problem, sentences.join(" "), { cause: error.cause });
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const hasCode = (error: unknown, ...codes: ErrorCode[]): boolean =>
  error instanceof ArtelError && codes.includes(error.code);

/** After such an error, a command may be in the log all the same. */
export const leavesInDoubt = (error: unknown): boolean =>
  error instanceof ArtelError && ["unavailable", "storage_failed", "fenced", "interrupted"].includes(error.code);
