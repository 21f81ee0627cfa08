import { once } from "node:events";
import type { Logger } from "pino";
import type { Terms } from "../protocols/terms.ts";
import { signerOf } from "./chores/notifier.ts";
import { Gateway, type Services } from "./gateway.ts";
import { createLogger } from "./logger.ts";
import { TeamFolder } from "./team-folder.ts";

export interface ServeOptions {
  /** What logs and traces call this process. */
  readonly service: string;
  readonly data: string;
  readonly teams?: string | undefined;
  /** The path of the access file. */
  readonly access?: string | undefined;
  readonly workspaces: string;
  readonly host: string;
  readonly port: number;
  readonly terms: Terms;
  readonly env: NodeJS.ProcessEnv;
  readonly stop: AbortSignal;
  onListening(url: string): void;
}

/** The log behind a gateway. */
export interface Log extends Pick<Services, "runs" | "knowledge" | "telemetry" | "ready" | "worktrees" | "chores"> {
  close(): Promise<void>;
}

export type OpenLog = (options: ServeOptions, logger: Logger, teams: TeamFolder) => Promise<Log>;

/** The life of a gateway process: resolves once it has been told to stop, and has stopped. */
export async function serve(options: ServeOptions, openLog: OpenLog): Promise<void> {
  const { service, data, workspaces, host, port, terms, env, stop } = options;
  const logger = createLogger(service, env.ARTEL_LOG_LEVEL);
  const teams = new TeamFolder(options.teams, env.ARTEL_MODEL);
  await teams.check();
  for (const { secretEnv } of (await teams.all()).flatMap(({ notify = [] }) => notify))
    if (secretEnv) await signerOf(secretEnv, env);
  const people = options.access
    ? await (await import("./access/people.ts")).People.open(options.access, logger)
    : undefined;
  // A secret that was read from a file often ends in a newline.
  const gateway = await Gateway.listen({ host, port, people, token: env.ARTEL_TOKEN?.trim() || undefined });
  let log: Log | undefined;
  try {
    log = await openLog(options, logger, teams);
    gateway.serve({ ...log, teams, workspaces, data, terms, logger });
    logger.info({ url: gateway.url, teams: (await teams.all()).map(({ name }) => name) }, "listening");
    options.onListening(gateway.url);
    if (!stop.aborted) await once(stop, "abort");
    logger.info("stopping");
  } finally {
    await gateway.close();
    await log?.close();
  }
}
