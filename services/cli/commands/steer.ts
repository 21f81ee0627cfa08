import type { Reply, Unaddressed } from "../../../schemas/types.ts";
import type { Command, GlobalOptions } from "../action.ts";
import { type BulkOptions, isBulk, withBulk } from "../filter-options.ts";
import { withRuns } from "../open-runs.ts";
import { note, printJson } from "../output.ts";

const ALWAYS = "The approval is recorded, and this run will not ask about repeats of that tool again.";

async function submit(options: GlobalOptions, run: string, command: Unaddressed, done: string): Promise<void> {
  const { commandLine, leftBatchesText } = await import("../summary-text.ts");
  const summary = await withRuns(options, async (runs) => {
    await runs.submit({ ...command, id: crypto.randomUUID(), run });
    return options.json || command.type === "rework" ? runs.summary(run) : undefined;
  });
  if (options.json) printJson(summary);
  if (summary?.leftBatches && command.type === "rework") note(leftBatchesText(summary));
  note(options.server ? done : `${done} If the run is not live, go on with: ${commandLine(options, `resume ${run}`)}`);
}

const reply = (options: GlobalOptions, run: string, question: string, given: Reply, done: string): Promise<void> =>
  submit(options, run, { type: "reply", question, reply: given }, done);

const isOne = (options: BulkOptions, run: string | undefined): run is string =>
  run !== undefined && !isBulk(options) && options.team === undefined;

async function erase(options: GlobalOptions, run: string): Promise<void> {
  await withRuns(options, (runs) => runs.delete(run));
  if (options.json) printJson({ id: run });
  note(`Run ${run} is erased.`);
}

const ONLY_RECORDS =
  "It records the command and exits, and with --json prints the summary. " +
  "A run that is at work takes the command up; otherwise `resume` does.";

export function registerSteer(program: Command): void {
  const replying = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .details("A reply to a question that is unknown or closed is an error, and changes nothing.", ONLY_RECORDS)
      .argument("<run>")
      .argument("<question>", "its id, from `artel show`");

  replying("answer", "answer a question, with one of its options or in your own words")
    .argument("<text>")
    .does((options, run: string, question: string, text: string) =>
      reply(options, run, question, { text }, "The answer is recorded."),
    );
  replying("approve", "allow a call, a plan or a change, or accept an `ask` step")
    .option("--always", "ask about no more repeats of this tool in this run")
    .does((options: GlobalOptions & { readonly always?: true }, run: string, question: string) =>
      options.always
        ? reply(options, run, question, { approve: true, always: true }, ALWAYS)
        : reply(options, run, question, { approve: true }, "The approval is recorded."),
    );
  replying("deny", "refuse what a run asks to do")
    .argument("[reason]", "the agent is told it")
    .does((options, run: string, question: string, reason?: string) =>
      reply(options, run, question, { approve: false, ...(reason && { reason }) }, "The denial is recorded."),
    );
  program
    .command("tell <run> <text>")
    .description("add to the brief while the team works, or follow a completed run up")
    .details(ONLY_RECORDS)
    .option("--to <task>", "tell only this task")
    .does((options: GlobalOptions & { readonly to?: string }, run: string, text: string) =>
      submit(
        options,
        run,
        { type: "tell", text, to: options.to },
        options.to ? `${options.to} will be told.` : "The amendment is recorded.",
      ),
    );

  program
    .command("send <run> <name> [json]")
    .description("give the steps that wait for a name their data, by default true")
    .details(ONLY_RECORDS)
    .does(async (options, run: string, name: string, json: string = "true") => {
      const { readData } = await import("../sent-data.ts");
      await submit(options, run, { type: "send", name, data: readData(json) }, "The data is recorded.");
    });

  program
    .command("rework <run> <step> <feedback>")
    .description("send a step back with feedback, also after the run has ended")
    .details("Only what depends on that step runs again.", ONLY_RECORDS)
    .does((options, run: string, step: string, feedback: string) =>
      submit(options, run, { type: "rework", step, feedback }, `Step ${step} is sent back.`),
    );
  withBulk(program.command("cancel [run]"))
    .description("stop a run's agents, model calls and processes, and take its calls back")
    .does(async (options: BulkOptions, run?: string) =>
      isOne(options, run)
        ? (await import("../cancel.ts")).cancel(options, run)
        : (await import("../many/index.ts")).cancelAll(options, run),
    );
  withBulk(program.command("delete [run]"))
    .description("erase a run that has ended; with --all and --context, that context's memories too")
    .details("Its snapshots and the record of its changes go with it.")
    .does(async (options: BulkOptions, run?: string) =>
      isOne(options, run) ? erase(options, run) : (await import("../many/index.ts")).deleteAll(options, run),
    );
}
