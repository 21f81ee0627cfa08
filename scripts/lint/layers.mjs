// Fails if a file imports from a layer above its own, even a type. Biome's rule on cycles sees only values.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** From the bottom up. A file belongs to the longest path that holds it, and paths on one line may not import each other. */
const LAYERS = [
  ["schemas"],
  ["packages/core"],
  ["packages/core/toolset"],
  ["packages/core/team"],
  ["packages/core/state"],
  ["packages/core/repeats"],
  ["packages/core/prompts"],
  ["packages/core/verdicts", "packages/core/plan"],
  ["packages/core/task"],
  ["packages/core/kinds"],
  ["packages/core/projections"],
  ["packages/core/run"],
  ["packages/core/checks", "packages/core/debugging", "packages/core/diagnosis"],
  ["packages/core/index.ts"],
  ["packages/runtime"],
  ["packages/hosting"],
  ["packages/log"],
  ["packages/models", "packages/workspaces"],
  ["packages/tools"],
  ["packages/agents", "packages/playbooks", "packages/telemetry"],
  ["packages/teams", "packages/client"],
  ["packages/sdk"],
  ["services"],
];

/** Each of these libraries is known to one folder. */
const DRIVERS = { kafkajs: "packages/log/kafka/driver", libsql: "packages/log/sqlite/driver" };

const isIn = (file, path) => file === path || file.startsWith(`${path}/`);

function layerOf(file) {
  const paths = LAYERS.flat().filter((path) => isIn(file, path));
  return paths.sort((a, b) => b.length - a.length)[0];
}

const heightOf = (layer) => LAYERS.findIndex((paths) => paths.includes(layer));

function mayImport(file, specifier) {
  const driver = DRIVERS[specifier.split("/")[0]];
  if (driver) return isIn(file, driver);
  if (!specifier.startsWith(".") || specifier.endsWith(".json")) return true;
  const own = layerOf(file);
  const other = layerOf(join(dirname(file), specifier));
  return other === own || (other !== undefined && heightOf(other) < heightOf(own));
}

const sources = ["schemas", "packages", "services"]
  .flatMap((top) => readdirSync(top, { recursive: true }).map((name) => join(top, name)))
  .filter((file) => /\.tsx?$/.test(file) && !/\.(spec|fixture)\./.test(file));

for (const file of sources) {
  for (const [, specifier] of readFileSync(file, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)) {
    if (mayImport(file, specifier)) continue;
    console.error(`${file} may not import ${specifier}.`);
    process.exitCode = 1;
  }
}
