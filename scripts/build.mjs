import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, rmSync } from "node:fs";
import { isAbsolute } from "node:path";
import { build } from "rolldown";
import { bundleCommand } from "./build/command.mjs";
import { licences } from "./build/licences.mjs";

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

/** Apart from the command: a program shares its zod with the library. Of the one dependency inside, it needs one function. */
const bundleLibrary = () =>
  build({
    input: Object.fromEntries(LIBRARY.map((name) => [name, `./${name}.ts`])),
    platform: "node",
    external: (id) => !id.startsWith(".") && !isAbsolute(id) && !id.startsWith("@exodus/bytes"),
    plugins: [licences("packages/licenses.md")],
    output: { dir: "dist", chunkFileNames: "packages/chunks/[name]-[hash].js" },
  });

/** It is left out of the package, so it needs no file of licences. */
const bundleChatPage = () =>
  build({
    input: "examples/refunds/chat-page.jsx",
    platform: "browser",
    checks: { moduleLevelDirective: false },
    // The tests have two versions of the AI SDK.
    resolve: { alias: { ai: "ai-7" } },
    output: { dir: "dist/examples/refunds", minify: true },
  });

// A file whose source is gone would otherwise stay in the package.
rmSync("dist", { recursive: true, force: true });
run("node_modules/typescript/bin/tsc", "--emitDeclarationOnly");

await bundleCommand();
await bundleLibrary();
await bundleChatPage();
chmodSync("dist/services/cli/main.js", 0o755);

// unpdf lacks the character maps of Chinese, Japanese and Korean. They are a small part of a package that users can do without.
cpSync("node_modules/pdfjs-dist/cmaps", "dist/cmaps", { recursive: true });

run("node_modules/vite/bin/vite.js", "build", "services/console", "--logLevel", "warn");
