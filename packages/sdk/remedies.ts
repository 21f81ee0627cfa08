import { ArtelError, type MeansWords, remedyIn } from "../../schemas/errors.ts";

const LIBRARY: MeansWords = {
  actions: {
    list: () => "artel.list()",
    show: (run) => `artel.show("${run}")`,
    follow: (run) => `artel.events("${run}", { follow: true })`,
    export: (run) => `artel.events("${run}")`,
    resume: (run) => `artel.resume("${run}")`,
    cancel: (run) => `artel.cancel("${run}")`,
    changes: (run) => `artel.changes("${run}")`,
  },
  settings: {
    data: "`data`",
    server: "`server`",
    prefix: "`prefix`",
    to: "`to`",
    until: "`until` of `replay`",
    token: "`token`",
    workspace: "`workspace`",
    program: "`teams` of openArtel",
  },
};

/** The error with the methods and options that carry its remedy out. */
export const inLibraryWords = (error: unknown): unknown =>
  error instanceof ArtelError ? remedyIn(LIBRARY, error) : error;
