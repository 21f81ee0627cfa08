#!/usr/bin/env node
import { readFileSync } from "node:fs";
import module from "node:module";
import { ArtelError } from "../../schemas/errors.ts";
import { withRunCommand } from "./bare-request.ts";
import { exitAfter } from "./exit.ts";
import { createProgram } from "./program.ts";
import { defaultData } from "./team-options.ts";

// Compiling is most of a start. Node 20 has no such cache.
(module as { enableCompileCache?: () => void }).enableCompileCache?.();

const { version } = JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8"));

// An empty variable is how shells and Compose files say "not set".
for (const name of ["ARTEL_DATA", "ARTEL_SERVER", "ARTEL_MODEL"])
  if (process.env[name] === "") delete process.env[name];

// Ctrl-Z then stops the process between two writes, and never with the log locked against other processes.
function suspend(): void {
  process.kill(process.pid, "SIGTSTP");
  process.once("SIGTSTP", suspend);
}
process.once("SIGTSTP", suspend);

const program = createProgram(version);

await exitAfter(async () => {
  if (process.platform === "win32") {
    const remedy = "Install it in WSL, and keep your repository there. `wsl --install` sets WSL up.";
    throw new ArtelError("invalid_request", "Artel does not run on Windows itself.", remedy);
  }
  program.setOptionValueWithSource("data", defaultData(), "default");
  await program.parseAsync(withRunCommand(program, process.argv.slice(2)), { from: "user" });
});
