import { count, grouped } from "../../packages/core/debugging/figures.ts";
import { waitText } from "../../packages/core/debugging/wording.ts";
import { authorText, verdictOf } from "../../packages/core/replies.ts";
import { excerpt } from "../../packages/core/text.ts";
import type { FailureCode } from "../../schemas/outcome.ts";
import type { Json, LedgerLine, Question, Summary, TaskSummary, UsageTotal } from "../../schemas/types.ts";
import type { GlobalOptions } from "./action.ts";
import { dollars, quoted, savingsLine, shellWord, usageLine } from "./format.ts";
import { print, printJson, table } from "./output.ts";
import { defaultData } from "./team-options.ts";

const REQUEST_CHARS = 2000;
const ERROR_CHARS = 200;

export const outputText = (output: Json): string =>
  typeof output === "string" ? output : JSON.stringify(output, undefined, 2);

/** A command to copy, with the `--data` or `--server` that it needs to find the same run. */
export function commandLine({ data, server }: GlobalOptions, words: string): string {
  const { ARTEL_DATA = defaultData(), ARTEL_SERVER } = process.env;
  if (server) return `artel ${words}${server === ARTEL_SERVER ? "" : ` --server ${shellWord(server)}`}`;
  return `artel ${words}${data === ARTEL_DATA ? "" : ` --data ${shellWord(data)}`}`;
}

/** The failures that a change to the team may mend. */
const MENDED_IN_TEAM: readonly FailureCode[] = [
  "budget_exceeded",
  "context_overflow",
  "deadline_exceeded",
  "invalid_input",
  "invalid_output",
  "model_error",
  "no_progress",
  "rework_limit",
  "turn_limit",
];

/** A run keeps its team, so a change to the file counts only with -t. */
export function changedTeamText({ id, parent, error }: Summary, where: GlobalOptions): string | false {
  if (!error || parent || !MENDED_IN_TEAM.includes(error.code)) return false;
  return `To go on with a changed team: ${commandLine(where, `resume ${id} -t ${where.server ? "TEAM" : "FILE"}`)}`;
}

export function questionText(
  run: string,
  { id, kind, text, options, groups, expiresAt, mayRepeat }: Question,
  where: GlobalOptions,
): string {
  const replies =
    kind === "approval"
      ? [`approve ${run} ${id}`, `deny ${run} ${id} "REASON"`]
      : [`answer ${run} ${id} "TEXT"`, ...(options.length === 0 ? [`approve ${run} ${id}`] : [])];
  return [
    `${kind === "approval" ? "Approval" : "Question"} ${id}${groups ? `, for ${groups.join(" or ")}` : ""}${expiresAt ? `, until ${expiresAt}` : ""}:`,
    quoted([text, ...options.map((option) => `- ${option}`)].join("\n")),
    ...replies.map((reply) => `  ${commandLine(where, reply)}`),
    ...(mayRepeat
      ? ["If repeats of this tool are harmless, approve with --always to be asked about no more of them."]
      : []),
  ].join("\n");
}

const MAX_WAITS_SHOWN = 20;

/** What its steps wait for, and how to send that. */
export function waitsText({ id, waits, tasks }: Summary, where: GlobalOptions): string | false {
  const lines = waits.slice(0, MAX_WAITS_SHOWN).map((wait) => {
    const child = tasks.find((task) => task.id === wait.task)?.run;
    return `Step ${wait.task} waits ${waitText(wait)}${child ? `, in its child run ${child}` : ""}.`;
  });
  if (waits.length > lines.length) lines.push(`And ${waits.length - lines.length} more.`);
  const names = new Set(waits.flatMap((wait) => wait.for ?? []));
  const sends = [...names].map((name) => `  ${commandLine(where, `send ${id} ${name} [JSON]`)}`);
  return waits.length > 0 && [...lines, ...sends].join("\n");
}

export function leftBatchesText({ leftBatches = [] }: Summary): string {
  const lines = leftBatches.map(({ id, sentAt, calls }) => {
    const batch = id === undefined ? `a batch that was sent at ${sentAt}` : `the batch ${id}`;
    return `${count(calls, "model call")} in ${batch} cannot be taken back, and will be paid for, though this run neither uses nor counts the replies.`;
  });
  return lines.join("\n");
}

export const assumptionsText = ({ assumptions }: Summary): string | false =>
  assumptions.length > 0 &&
  `Unconfirmed assumptions:\n${quoted(assumptions.map(({ task, text }) => `${task}: ${text}`).join("\n"))}`;

const USAGE_HEADING = ["CALLS", "TOKENS IN", "OUT", "COST"];

function usageCells(usages: readonly (UsageTotal | undefined)[]): string[] {
  const spent = usages.flatMap((usage) => (usage && usage.modelCalls + usage.inputTokens > 0 ? usage : []));
  if (spent.length === 0) return [];
  const sum = (key: keyof UsageTotal): number => spent.reduce((total, usage) => total + (usage[key] ?? 0), 0);
  const cost = spent.some((usage) => usage.cost === null) ? "-" : dollars(sum("cost"));
  return [...(["modelCalls", "inputTokens", "outputTokens"] as const).map((key) => grouped(sum(key))), cost];
}

function groupBy(
  tasks: readonly TaskSummary[],
  key: "parent" | "role" | "team",
): Map<string | undefined, TaskSummary[]> {
  const groups = new Map<string | undefined, TaskSummary[]>();
  for (const task of tasks) {
    const group = groups.get(task[key]) ?? [];
    group.push(task);
    groups.set(task[key], group);
  }
  return groups;
}

function doerOf({ role, tool, team, run, wait, items }: TaskSummary): string {
  if (role !== undefined) return role;
  if (team !== undefined) return `(team ${team}${run ? `: ${run}` : ""})`;
  return `(${tool ?? wait ?? (items === undefined ? "person" : count(items, "item"))})`;
}

function taskTable(tasks: readonly TaskSummary[]): string {
  const children = groupBy(tasks, "parent");
  const rowsUnder = (parent: string | undefined, indent: string): (string | number)[][] =>
    (children.get(parent) ?? []).flatMap((task) => [
      [
        indent + task.id,
        doerOf(task),
        task.compensated ? "taken back" : task.status,
        task.attempts,
        ...usageCells([task.usage]),
      ],
      ...rowsUnder(task.id, `${indent}  `),
    ]);
  return table([["TASK", "ROLE", "STATUS", "ATTEMPTS", ...USAGE_HEADING], ...rowsUnder(undefined, "")]);
}

/** A child team has one row for all its roles. */
function roleTable(tasks: readonly TaskSummary[]): string | false {
  const rowsBy = (key: "role" | "team"): (string | number)[][] =>
    [...groupBy(tasks, key)].flatMap(([name, own]) =>
      name === undefined
        ? []
        : [[key === "role" ? name : `(team ${name})`, own.length, ...usageCells(own.map(({ usage }) => usage))]],
    );
  const rows = [...rowsBy("role"), ...rowsBy("team")];
  return rows.length > 0 && table([["ROLE", "TASKS", ...USAGE_HEADING], ...rows]);
}

export const costText = ({ tasks, usage }: Summary): string =>
  [roleTable(tasks), usageLine(usage), savingsLine(usage)].filter(Boolean).join("\n");

const effectsTable = (effects: readonly LedgerLine[]): string | false =>
  effects.length > 0 &&
  table([
    ["GUARDED CALL", "TASK", "OUTCOME", "KEY", "ARGUMENTS"],
    ...effects.map(({ tool, task, outcome, compensated, key, args }) => [
      tool,
      task,
      compensated ? `${outcome}, taken back` : outcome,
      key,
      excerpt(JSON.stringify(args), ERROR_CHARS),
    ]),
  ]);

function summaryText(summary: Summary, where: GlobalOptions): string {
  const { id, team, status, request, constraints, attachments, amendments, output, error, tasks, questions, usage } =
    summary;
  const failures = tasks.flatMap((task) =>
    task.error ? `${task.id}: ${task.error.code}: ${excerpt(task.error.message, ERROR_CHARS)}` : [],
  );
  return [
    `Run ${id} of team ${team}: ${status}${summary.undone ? ", undone" : ""}\n${[usageLine(usage), savingsLine(usage)].filter(Boolean).join("\n")}`,
    summary.parent && `It is a step of run ${summary.parent}: ${commandLine(where, `show ${summary.parent}`)}`,
    `Request:\n${quoted(request.length > REQUEST_CHARS ? excerpt(request, REQUEST_CHARS) : request)}`,
    constraints.length > 0 && `Constraints:\n${quoted(constraints.map((text) => `- ${text}`).join("\n"))}`,
    attachments && `Attachments:\n${quoted(attachments.map((name) => `- ${name}`).join("\n"))}`,
    amendments.length > 0 && `Amendments:\n${quoted(amendments.map((text) => `- ${text}`).join("\n"))}`,
    Object.keys(summary.context).length > 0 &&
      `Context:\n${quoted(
        Object.entries(summary.context)
          .map((pair) => pair.join("="))
          .join("\n"),
      )}`,
    tasks.length > 0 && taskTable(tasks),
    roleTable(tasks),
    failures.length > 0 && `Failed tasks:\n${quoted(failures.join("\n"))}`,
    error && `Error (${error.code}):\n${quoted(error.message)}`,
    changedTeamText(summary, where),
    effectsTable(summary.effects),
    assumptionsText(summary),
    summary.replies &&
      `Replies:\n${quoted(summary.replies.map(({ question, by, byName, reply }) => `${question}: ${verdictOf(reply)} by ${authorText(by, byName)}`).join("\n"))}`,
    ...questions.map((question) => questionText(id, question, where)),
    waitsText(summary, where),
    leftBatchesText(summary),
    output !== undefined && `Output:\n${quoted(outputText(output))}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function printSummary(summary: Summary, options: GlobalOptions): void {
  if (options.json) printJson(summary);
  else print(summaryText(summary, options));
}
