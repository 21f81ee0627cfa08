import type { z } from "zod";
import type { LibraryService } from "../../../../packages/sdk/library/index.ts";
import { ArtelError } from "../../../../schemas/errors.ts";
import type { Changes, Removal } from "../../../../schemas/library.ts";
import { action, type GlobalOptions } from "../../action.ts";
import { print, printJson } from "../../output.ts";

async function open({ data, server }: GlobalOptions): Promise<LibraryService> {
  if (server) {
    const { RemoteLibrary } = await import("../../../../packages/sdk/remote/playbooks.ts");
    return new RemoteLibrary({ url: server, token: process.env.ARTEL_TOKEN });
  }
  const { openLibrary } = await import("../../../../packages/sdk/library/index.ts");
  return openLibrary({ data });
}

/** An action on the library of `--server`, or else on the one in `--data`. */
export const libraryAction = <Options extends GlobalOptions, Operands extends unknown[]>(
  handler: (library: LibraryService, options: Options, ...operands: Operands) => Promise<unknown>,
): ReturnType<typeof action> =>
  action(async (options: Options, ...operands: Operands) => {
    const library = await open(options);
    try {
      await handler(library, options, ...operands);
    } finally {
      await library.close();
    }
  });

export const loadFiles = (): Promise<typeof import("../../../../packages/sdk/library/files.ts")> =>
  import("../../../../packages/sdk/library/files.ts");

/** Checks options against a schema whose keys are their names. */
export function checkOptions<Schema extends z.ZodType>(schema: Schema, options: unknown): z.output<Schema> {
  const checked = schema.safeParse(options);
  if (checked.success) return checked.data;
  const problems = checked.error.issues.map(({ path, message }) => `--${path.join(".")}: ${message}.`);
  throw new ArtelError("invalid_request", problems.join("\n"), "Nothing was changed.");
}

/** Prints `value` as JSON, or in words for people. */
export const show = ({ json }: GlobalOptions, value: unknown, inWords: () => string): void =>
  json ? printJson(value) : print(inWords());

export const showRemoval = (options: GlobalOptions, removal: Removal): void =>
  show(options, removal, () => `Removed ${removal.removed}.`);

/** For a change of one thing. */
export const verbOf = ({ added, replaced }: Changes): string =>
  added > 0 ? "Added" : replaced > 0 ? "Replaced" : "Nothing to change in";
