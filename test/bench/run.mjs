// Runs the benchmarks of this folder: all, or those named. Each one is a module whose default export returns its rows.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { printRow } from "./support/figures.mjs";

const self = fileURLToPath(import.meta.url);
const known = readdirSync(new URL(".", import.meta.url))
  .filter((file) => file.endsWith(".mjs") && file !== "run.mjs")
  .map((file) => file.slice(0, -4));

async function measure(name) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "artel-bench-")));
  try {
    const rows = await (await import(`./${name}.mjs`)).default?.({ scratch });
    await new Promise((sent) => process.send(rows ?? [], sent));
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
  process.exit(0);
}

async function runAll(names) {
  const unknown = names.filter((name) => !known.includes(name));
  if (unknown.length > 0) {
    console.error(`There is no benchmark ${unknown.join(", ")}. Choose from: ${known.join(", ")}.`);
    process.exit(2);
  }
  console.log(
    `Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}\n\n| measure | result | target | |\n| --- | --- | --- | --- |`,
  );
  for (const name of names) {
    // A process each, so that one benchmark's heap and warmed-up code do not colour the next.
    const child = fork(self, [name], { stdio: ["ignore", 2, 2, "ipc"] });
    child.on("message", (rows) => {
      for (const row of rows) printRow(row);
      if (rows.some(({ met }) => met === false)) process.exitCode = 1;
    });
    const [code] = await once(child, "close");
    if (code !== 0) {
      printRow({ measure: name, value: "crashed", met: false });
      process.exitCode = 1;
    }
  }
}

const named = process.argv.slice(2);
await (process.send ? measure(named[0]) : runAll(named.length > 0 ? named : known));
