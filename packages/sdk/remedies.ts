import { ArtelError, type MeansWords, remedyIn } from "../../schemas/errors.ts";

const idOf = (run: string | undefined): string => (run === undefined ? "id" : JSON.stringify(run));

const LIBRARY: MeansWords = {
  actions: {
    list: () => "`artel.list()` lists them.",
    show: (run) => `\`artel.show(${idOf(run)})\` shows it.`,
    follow: (run) => `\`artel.events(${idOf(run)}, { follow: true })\` watches it.`,
    export: (run) => `\`artel.events(${idOf(run)})\` gives its events.`,
    resume: (run) => `\`artel.resume(${idOf(run)})\` resumes it.`,
    cancel: (run) => `\`artel.cancel(${idOf(run)})\` cancels it.`,
    changes: (run) => `\`artel.changes(${idOf(run)})\` gives them.`,
  },
  settings: {
    data: "`data` names the data folder.",
    server: "`server` names the gateway.",
    prefix: "`prefix` names the prefix.",
    to: "`to` names the step.",
    until: "`replay` takes `until` for that.",
    token: "The library sends the one in `token`.",
    workspace: "`workspace` names the folder.",
    program: "Pass it in the `teams` of openArtel.",
  },
};

/** The error with the methods and options that carry its remedy out. */
export const inLibraryWords = (error: unknown): unknown =>
  error instanceof ArtelError ? remedyIn(LIBRARY, error) : error;
