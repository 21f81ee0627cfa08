import { newRunId } from "../../../packages/hosting/run-id.ts";
import { readText, readTextFile } from "../../../packages/teams/text-file.ts";
import { CAPS } from "../../../schemas/caps.ts";
import { Brief } from "../../../schemas/commands.ts";
import { Context } from "../../../schemas/context.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { RunId } from "../../../schemas/names.ts";
import { firstIssue } from "../../../schemas/read-event.ts";

export interface BriefOptions {
  readonly requestFile?: string;
  readonly constraint?: readonly string[];
  readonly context?: readonly string[];
  readonly attach?: readonly string[] | undefined;
  readonly id?: string | undefined;
}

/** A character takes at most three bytes in either encoding. The cap on characters is checked after decoding. */
const REQUEST_FILE = { what: "request file", maxBytes: 3 * CAPS.requestChars + 3 };

async function requestOf(given: string | undefined, file: string | undefined): Promise<string> {
  if (file === undefined && given !== undefined) return given;
  if (file !== undefined && given === undefined) {
    return file === "-" ? readText(process.stdin, "on standard input", REQUEST_FILE) : readTextFile(file, REQUEST_FILE);
  }
  const problem = file === undefined ? "There is no request." : "There are two requests.";
  throw new ArtelError("invalid_request", problem, "Give it either in quotes or with --request-file.");
}

export function contextOf(pairs: readonly string[]): Context {
  const parts = pairs.map((pair) => /^([^=]*)=(.*)$/s.exec(pair)?.slice(1));
  const { data, error } = Context.safeParse(Object.fromEntries(parts.map((part) => part ?? [""])));
  if (data && Object.keys(data).length === pairs.length) return data;
  const problem = parts.includes(undefined) ? "one has no =" : error ? firstIssue(error) : "a key is given twice";
  throw new ArtelError(
    "invalid_request",
    `The context is refused: ${problem}.`,
    "Write each like --context tenant=acme.",
  );
}

export async function readBrief(
  options: BriefOptions,
  given: string | undefined,
): Promise<Brief & { context?: Context }> {
  const request = await requestOf(given, options.requestFile);
  const brief = Brief.safeParse({ request, constraints: options.constraint ?? [] });
  if (brief.success) return { ...brief.data, ...(options.context && { context: contextOf(options.context) }) };
  throw new ArtelError(
    "invalid_request",
    `The brief is refused: ${firstIssue(brief.error)}.`,
    "Mend it, and try again.",
  );
}

export function runIdOf({ id }: BriefOptions): string {
  if (id === undefined) return newRunId();
  const { error } = RunId.safeParse(id);
  if (error)
    throw new ArtelError("invalid_request", `That cannot be a run's id: ${firstIssue(error)}.`, "Choose another.");
  return id;
}
