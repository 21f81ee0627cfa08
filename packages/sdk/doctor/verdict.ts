import { ArtelError, messageOf } from "../../../schemas/errors.ts";
import type { DoctorCheck, Role } from "../../../schemas/types.ts";

export type Verdict = Pick<DoctorCheck, "status" | "text" | "remedy" | "means">;

/** The checks run side by side, so this bounds them all. */
const PATIENCE_MS = 60_000;

export const patienceOf = (roles: readonly Role[]): number =>
  roles.length === 0 ? PATIENCE_MS : Math.min(PATIENCE_MS, Math.max(...roles.map(({ timeoutMs }) => timeoutMs)));

export const ok = (text: string): Verdict => ({ status: "ok", text });

export const fault = (text: string, remedy: string | undefined, isNeeded: boolean = true): Verdict => ({
  status: isNeeded ? "failed" : "warning",
  text,
  remedy,
});

export function faultOf(error: unknown): Verdict {
  if (!(error instanceof ArtelError)) return fault(messageOf(error), undefined);
  return { ...fault(error.problem, error.remedy), ...(error.means.length > 0 && { means: [...error.means] }) };
}
