import { Option } from "commander";
import type { RunEntry, RunFilter } from "../../schemas/types.ts";
import { type Command, type GlobalOptions, repeated } from "./action.ts";

const STATUSES = ["running", "waiting", "completed", "failed", "cancelled"] satisfies RunEntry["status"][];

export interface FilterOptions extends GlobalOptions, Pick<RunFilter, "team" | "status" | "since" | "until" | "error"> {
  readonly context?: readonly string[];
  readonly search?: string;
}

export interface BulkOptions extends FilterOptions {
  readonly all?: true;
  readonly yes?: true;
}

/** A command may have a `--team` of its own. */
export function withFilters(command: Command): Command {
  if (!command.options.some(({ long }) => long === "--team")) command.option("--team <name>", "only this team's");
  return command
    .addOption(new Option("--status <status>", "only those in this state").choices(STATUSES))
    .option("--context <key=value>", "only those with this context; may be repeated", repeated)
    .option("--search <words>", "only those whose id or request has these words")
    .option("--since <time>", "only those that started then or later, such as 2030-01-31T09:00:00Z")
    .option("--until <time>", "only those that started before then")
    .option("--error <code>", "only those that have failed with this code");
}

export const withBulk = (command: Command): Command =>
  withFilters(
    command
      .option("--all", "in place of a run, all that fit the filters below")
      .option("--yes", "with --all, do not ask first"),
  );

/** Whether the options are for many runs. `resume` takes `--team` for one run too. */
export const isBulk = ({ all, yes, status, context, search, since, until, error }: BulkOptions): boolean =>
  [all, yes, status, context, search, since, until, error].some((given) => given !== undefined);
