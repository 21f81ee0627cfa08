import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, rmSync } from "node:fs";
import { isAbsolute } from "node:path";
import { build } from "rolldown";

const COMMAND = ["services/cli/main"];
/** The package's exports, and after them what only scripts and benchmarks import. */
const LIBRARY = [
  "packages/sdk/index",
  "packages/sdk/testing/index",
  "packages/sdk/kafka",
  "packages/sdk/knowledge",
  "packages/sdk/team-parts",
  "packages/core/diagnosis/index",
  "packages/teams/index",
  "packages/log/sqlite/driver/index",
  "packages/workspaces/index",
  "schemas/model-names",
  "schemas/published",
];

const run = (script, ...args) => execFileSync(process.execPath, [script, ...args], { stdio: "inherit" });

/**
 * Node takes about a millisecond to load a module, which would delay every command and every recovery from a crash.
 * `chunks` lies as deep as the services, which find the examples and the console from their own place.
 */
const bundle = (entries, chunks) =>
  build({
    input: Object.fromEntries(entries.map((name) => [name, `./${name}.ts`])),
    platform: "node",
    external: (id) => !id.startsWith(".") && !isAbsolute(id),
    output: { dir: "dist", chunkFileNames: `${chunks}/[name]-[hash].js` },
  });

// A file whose source is gone would otherwise stay in the package.
rmSync("dist", { recursive: true, force: true });
run("node_modules/typescript/bin/tsc", "--emitDeclarationOnly");

// Apart, since the command's many lazy imports would cut the library's chunks small.
await bundle(COMMAND, "services/chunks");
await bundle(LIBRARY, "packages/chunks");
chmodSync("dist/services/cli/main.js", 0o755);

// unpdf lacks the character maps of Chinese, Japanese and Korean. They are a small part of a package that users can do without.
cpSync("node_modules/pdfjs-dist/cmaps", "dist/cmaps", { recursive: true });

run("node_modules/vite/bin/vite.js", "build", "services/console", "--logLevel", "warn");
