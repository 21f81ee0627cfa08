import { ArtelError } from "../../schemas/errors.ts";

export const unknownRun = (run: string): ArtelError =>
  new ArtelError(
    "not_found",
    `There is no run ${JSON.stringify(run)}.`,
    "List the runs, and check where they are kept.",
    {
      means: [{ action: "list" }, { setting: "data" }, { setting: "server" }],
    },
  );

export const interrupted = (run: string): ArtelError =>
  new ArtelError("interrupted", `Run ${run} was interrupted, and nothing recorded is lost.`, "Resume it to go on.", {
    means: [{ action: "resume", run }],
  });
