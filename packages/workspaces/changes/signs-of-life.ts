import { spawn } from "node:child_process";
import { utimes } from "node:fs/promises";

const PULSE_MS = 100;
/** A command goes on while this process is busy or suspended, and dies with it. This notes that moment. */
const WITNESS = 'trap "" HUP INT TERM; read -r _ || touch -c -- "$1"';

/** Keeps a file's time at the last moment when a call could have been at work. Returns the function that stops that. */
export function keepAlive(record: string, isCommand: boolean): () => void {
  const pulse = setInterval(() => utimes(record, new Date(), new Date()).catch(() => {}), PULSE_MS).unref();
  const witness = isCommand
    ? spawn("/bin/sh", ["-c", WITNESS, "artel-witness", record], {
        cwd: "/",
        env: { PATH: "/usr/bin:/bin" },
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
      })
    : undefined;
  // The pulse is enough for all but a rare case.
  for (const emitter of [witness, witness?.stdin]) emitter?.on("error", () => {});
  return () => {
    clearInterval(pulse);
    witness?.stdin?.end("\n");
  };
}
