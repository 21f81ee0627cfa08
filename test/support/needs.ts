import { spawnSync } from "node:child_process";

/** Whether a program is installed and works with these arguments. */
export const canRun = (program: string, ...args: string[]) =>
  spawnSync(program, args, { stdio: "ignore" }).status === 0;

/**
 * For `describe.runIf(needs("Java 17", canRun("java", "-version")))`. Where the thing is missing the tests are skipped,
 * and this says why. CI sets ARTEL_NO_SKIP, which makes that a failure.
 */
export function needs(what: string, isThere: boolean) {
  if (isThere) return true;
  if (process.env.ARTEL_NO_SKIP) throw new Error(`These tests need ${what}, and ARTEL_NO_SKIP forbids skipping them.`);
  console.warn(`Skipping tests that need ${what}.`);
  return false;
}
