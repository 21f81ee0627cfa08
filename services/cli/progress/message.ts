import { hasCode } from "../../../schemas/errors.ts";

/** A typed line is a message. Where no one agent could reply, as when the result is a list, it amends the brief. */
export const sayOrTell = <Result>(say: () => Promise<Result>, tell: () => Promise<Result>): Promise<Result> =>
  say().catch((error) => {
    if (!hasCode(error, "conflict")) throw error;
    return tell();
  });
