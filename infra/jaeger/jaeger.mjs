import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const VERSION = "v1.75.0";
const CONFIG = fileURLToPath(new URL("config.yaml", import.meta.url));

const BINARY =
  process.env.JAEGER_BINARY ||
  join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "artel", `jaeger-${VERSION}`);

/** Builds Jaeger from its Go module, unless that has been done. */
export function buildJaeger() {
  if (existsSync(BINARY)) return;
  console.error(`Building Jaeger ${VERSION} into ${BINARY}. This takes some minutes, once.`);
  const go = (cwd, ...args) => execFileSync("go", args, { cwd, stdio: ["ignore", "pipe", "inherit"] });
  // `go install` refuses a module that replaces some of its dependencies, as this one does.
  const { Dir } = JSON.parse(go(tmpdir(), "mod", "download", "-json", `github.com/jaegertracing/jaeger@${VERSION}`));
  mkdirSync(dirname(BINARY), { recursive: true });
  const partial = `${BINARY}.${process.pid}`;
  go(Dir, "build", "-buildvcs=false", "-o", partial, "./cmd/jaeger");
  renameSync(partial, BINARY);
}

export const spawnJaeger = ({ otlpPort, queryPort }) =>
  spawn(BINARY, ["--config", CONFIG], {
    // With OTEL_ variables of ours, it would trace its own queries into the same place.
    env: {
      JAEGER_OTLP_PORT: String(otlpPort),
      JAEGER_QUERY_PORT: String(queryPort),
      OTEL_TRACES_SAMPLER: "always_off",
    },
    stdio: ["ignore", "inherit", "inherit"],
  });
