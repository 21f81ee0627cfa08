import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, rmSync } from "node:fs";

const run = (script, ...args) => execFileSync(process.execPath, [script, ...args], { stdio: "inherit" });

// A file whose source is gone would otherwise stay in the package.
rmSync("dist", { recursive: true, force: true });
run("node_modules/typescript/bin/tsc");
chmodSync("dist/services/cli/main.js", 0o755);
if (existsSync("services/console/vite.config.ts")) {
  run("node_modules/vite/bin/vite.js", "build", "services/console", "--logLevel", "warn");
}
