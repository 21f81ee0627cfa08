import { destination, type Logger, levels, pino, stdTimeFunctions } from "pino";
import { ArtelError } from "../../schemas/errors.ts";

const LEVELS = [...Object.keys(levels.values), "silent"];

/** JSON lines on standard error, from the level that `ARTEL_LOG_LEVEL` names. */
export function createLogger(name: string, level: string | undefined): Logger {
  if (level && !LEVELS.includes(level))
    throw new ArtelError("invalid_request", "ARTEL_LOG_LEVEL names no level.", `Use one of ${LEVELS.join(", ")}.`);
  const formatters = { level: (label: string): object => ({ level: label }) };
  return pino(
    { name, level: level || "info", timestamp: stdTimeFunctions.isoTime, formatters },
    destination({ fd: process.stderr.fd, sync: true }),
  );
}
