import { ArtelError } from "../../../schemas/errors.ts";

export const notEnded = (run: string): ArtelError =>
  new ArtelError("conflict", `Run ${run} has not ended.`, `Cancel it first: \`artel cancel ${run}\`.`);

export const notTakenUp = (run: string): ArtelError =>
  new ArtelError("conflict", `No worker has taken run ${run} up, so it has no events.`, "Check that one is running.");

export const idTaken = (run: string): ArtelError =>
  new ArtelError("conflict", `Run ${run} exists.`, "Choose another id for the fork.");

export const isDamage = (error: unknown): boolean => error instanceof ArtelError && error.code === "log_damaged";
