import { ArtelError, type MeansWords, messageOf, remedyIn } from "../../schemas/errors.ts";

const COMMAND_LINE: MeansWords = {
  actions: {
    list: () => "artel runs",
    show: (run) => `artel show ${run}`,
    follow: (run) => `artel log ${run} --follow`,
    export: (run) => `artel log ${run} > FILE`,
    resume: (run) => `artel resume ${run}`,
    cancel: (run) => `artel cancel ${run}`,
    rebuild: () => "artel rebuild",
    changes: (run) => `artel changes ${run}`,
    fork: (run) => `artel fork ${run}`,
    importPlaybook: () => "artel playbook import FILE",
    listMemories: () => "artel memory list",
    listScripts: () => "artel script list",
  },
  settings: {
    data: "--data",
    server: "--server",
    prefix: "--prefix",
    to: "--to",
    until: "--until",
    model: "--model PROVIDER/MODEL",
    token: "ARTEL_TOKEN",
    workspace: "--workspace",
    workspaces: "--workspaces",
    teams: "--teams",
    program: "-t or --teams, with the team's module",
    restore: "--restore",
  },
};

/** An error's message, with the commands and flags that carry its remedy out. */
export function errorText(error: unknown): string {
  if (!(error instanceof ArtelError)) return messageOf(error);
  return remedyIn(COMMAND_LINE, error).message;
}
