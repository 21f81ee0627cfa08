import { ArtelError, type MeansWords, messageOf, remedyIn, sentencesFor } from "../../schemas/errors.ts";
import type { Means } from "../../schemas/means.ts";

const COMMAND_LINE: MeansWords = {
  actions: {
    list: () => "`artel runs` lists them.",
    show: (run = "RUN") => `\`artel show ${run}\` shows it.`,
    follow: (run = "RUN") => `\`artel log ${run} --follow\` watches it.`,
    export: (run = "RUN") => `\`artel log ${run} > FILE\` exports it.`,
    resume: (run = "RUN") => `\`artel resume ${run}\` resumes it.`,
    cancel: (run = "RUN") => `\`artel cancel ${run}\` cancels it.`,
    rebuild: () => "`artel rebuild` makes the list again.",
    changes: (run) => `\`artel changes${run ? ` ${run}` : ""}\` prints them.`,
    fork: (run = "RUN") => `\`artel fork ${run}\` forks it.`,
    importPlaybook: () => "`artel playbook import FILE` adds one.",
    listMemories: () => "`artel memory list` shows their ids.",
    listScripts: () => "`artel script list` shows them.",
  },
  settings: {
    data: "--data names the data folder.",
    server: "--server names the gateway.",
    prefix: "--prefix names the prefix.",
    to: "--to names the step.",
    until: "`artel replay` takes --until for that.",
    model: "--model PROVIDER/MODEL chooses the model.",
    token: "The command line reads it from ARTEL_TOKEN.",
    workspace: "--workspace names the folder.",
    workspaces: "--workspaces names the folder of workspaces.",
    teams: "--teams names the folder of teams.",
    program: "Name its module with -t, or put it in the folder of --teams.",
    restore: "--restore gives the fork a new folder.",
    noRestore: "That is a fork without --restore.",
  },
};

export const remedyText = (remedy: string, means: readonly Means[] = []): string =>
  [remedy, ...sentencesFor(COMMAND_LINE, means)].join(" ");

/** An error's message, with the commands and flags that carry its remedy out. */
export function errorText(error: unknown): string {
  if (!(error instanceof ArtelError)) return messageOf(error);
  return remedyIn(COMMAND_LINE, error).message;
}
