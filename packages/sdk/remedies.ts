import { ArtelError } from "../../schemas/errors.ts";

/** What a remedy says to a user of the command, and what it says to a program. */
const IN_CODE: readonly (readonly [RegExp, string])[] = [
  [/`artel log (\S+) --follow`/g, '`artel.events("$1", { follow: true })`'],
  [/`artel (resume|cancel|show|changes) ([^\s`]+)`/g, '`artel.$1("$2")`'],
  [/`artel runs`/g, "`artel.list()`"],
  [/`artel changes`/g, "`artel.changes()`"],
  [/its module with -t or in --teams, or the team itself to/g, "pass it to"],
  [/ with --model PROVIDER\/MODEL/g, " in the team"],
  [/with -t\b/g, "with `team`"],
  [/--(data|server|workspace|to)\b/g, "`$1`"],
  [/ARTEL_TOKEN(?= as a bearer token; the command line reads it from that variable)[^.]*/g, "ARTEL_TOKEN as `token`"],
  [/(Check|in) ARTEL_TOKEN/g, "$1 `token`"],
];

export function inLibraryWords(error: unknown): unknown {
  if (!(error instanceof ArtelError)) return error;
  const remedy = IN_CODE.reduce((text, [command, call]) => text.replace(command, call), error.remedy);
  return remedy === error.remedy ? error : new ArtelError(error.code, error.problem, remedy, { cause: error.cause });
}
