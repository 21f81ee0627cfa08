// Fetches the jars that pom.xml names, once, into the user's cache.
import { execFile, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const LEAST_JAVA = 17;
const COPY_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies";

const pom = fileURLToPath(new URL("pom.xml", import.meta.url));
const digest = createHash("sha256").update(readFileSync(pom)).digest("hex").slice(0, 12);
const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "artel", `kafka-${digest}`);

/** Says what keeps a broker from starting on this machine, if anything does. */
export function missingForKafka() {
  const java = spawnSync("java", ["-version"], { encoding: "utf8" });
  const version = Number(/version "(\d+)/.exec(java.stderr ?? "")?.[1] ?? 0);
  if (version < LEAST_JAVA) return `Java ${LEAST_JAVA} or later`;
  if (!existsSync(folder) && spawnSync("mvn", ["-version"]).status !== 0) return "Maven (mvn), to fetch Kafka";
  return undefined;
}

export async function kafkaClassPath() {
  if (!existsSync(folder)) await fetchJars();
  return join(folder, "*");
}

async function fetchJars() {
  console.error(`Fetching Apache Kafka with Maven into ${folder}.`);
  mkdirSync(dirname(folder), { recursive: true });
  // Renamed once it is whole, since several test processes may fetch at once.
  const partial = mkdtempSync(`${folder}.partial-`);
  try {
    await promisify(execFile)("mvn", ["-B", "-q", "-f", pom, COPY_GOAL, `-DoutputDirectory=${partial}`]);
    renameSync(partial, folder);
  } catch (error) {
    if (!existsSync(folder)) throw new Error(`Maven could not fetch Kafka.\n${error.stdout || error.message}`);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}
