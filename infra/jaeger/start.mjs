// `npm run jaeger`: Jaeger in the foreground, on JAEGER_OTLP_PORT (4318) and JAEGER_QUERY_PORT (16686).
import { once } from "node:events";
import { buildJaeger, spawnJaeger } from "./jaeger.mjs";

const otlpPort = process.env.JAEGER_OTLP_PORT || 4318;
const queryPort = process.env.JAEGER_QUERY_PORT || 16_686;

try {
  buildJaeger();
} catch (error) {
  console.error(`Jaeger could not be built (${error.message}). Install Go, or name a build of it in JAEGER_BINARY.`);
  process.exit(1);
}

const jaeger = spawnJaeger({ otlpPort, queryPort });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => jaeger.kill("SIGTERM"));
console.log(`Set OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:${otlpPort}`);
console.log(`Read a trace at http://127.0.0.1:${queryPort}/api/traces/TRACE_ID. Ctrl-C stops Jaeger.`);
const [code] = await once(jaeger, "exit");
process.exitCode = code ?? 1;
