import { type Command, notBlank, repeated, wholeNumber, withoutServer } from "../action.ts";
import type { EvalOptions } from "../eval/index.ts";
import { modelOption } from "../team-options.ts";

const DEFAULT_JOBS = 8;

export function registerEval(program: Command): void {
  withoutServer(program.command("eval <file>"))
    .description("try teams on a file of cases, with no tool acting outside its workspace")
    .details("It exits 1 unless every run passes.")
    .option("-t, --team <file>", "try this team in place of the file's; repeat it to compare several", repeated)
    .addOption(modelOption())
    .option("--reuse", "give a model request that was made before the reply that it got then")
    .option("--junit <file>", "also write the results there, as JUnit XML", notBlank)
    .option("--jobs <n>", "how many runs go side by side", wholeNumber(1), DEFAULT_JOBS)
    .does(async (options: EvalOptions, file: string) => (await import("../eval/index.ts")).evaluate(options, file));
}
