import { Command } from "../../../schemas/commands.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { RunId } from "../../../schemas/names.ts";
import { firstIssue } from "../../../schemas/read-event.ts";
import type { Holder } from "../../log/embedded/index.ts";

export const busy = (run: string, { pid }: Holder): ArtelError =>
  new ArtelError(
    "run_busy",
    `Run ${run} is held by the live process ${pid}.`,
    `Watch it with \`artel log ${run} --follow\`, or stop that process first.`,
  );

export function assertValid(command: Command): void {
  const { error } = Command.safeParse(command);
  if (!error) return;
  const problem = `That cannot be accepted: ${firstIssue(error).replace(/^run:/, "id:")}.`;
  throw new ArtelError("invalid_request", problem, "Correct it and try again.");
}

export function assertForkId(id: string): void {
  const { error } = RunId.safeParse(id);
  if (error)
    throw new ArtelError("invalid_request", `The fork's id is not valid: ${firstIssue(error)}.`, "Choose another id.");
}
