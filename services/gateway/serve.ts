import { once } from "node:events";
import type { Logger } from "pino";
import type { Observer } from "../../packages/runtime/ports.ts";
import type { Terms } from "../protocols/terms.ts";
import { wantsToken } from "./access/identify.ts";
import { OwnToken } from "./access/own-token.ts";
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
  /** Whatever its teams. Otherwise it makes one only once an agent could reach it. */
  readonly needsToken?: boolean | undefined;
  /** The address has the token, if the server has made one. It is told again if that happens later. */
  onListening(url: string): void;
}

/** The log behind a gateway. */
export interface Log extends Pick<Services, "runs" | "knowledge" | "telemetry" | "ready" | "worktrees" | "chores"> {
  close(): Promise<void>;
}

export type OpenLog = (options: ServeOptions, logger: Logger, teams: TeamFolder, observer?: Observer) => Promise<Log>;

/** The life of a gateway process: resolves once it has been told to stop, and has stopped. */
export async function serve(options: ServeOptions, openLog: OpenLog): Promise<void> {
  const { service, data, workspaces, host, port, terms, env, stop } = options;
  const logger = createLogger(service, env.ARTEL_LOG_LEVEL);
  const teams = new TeamFolder(options.teams, env.ARTEL_MODEL);
  await teams.check();
  for (const { secretEnv } of (await teams.all()).flatMap(({ notify = [] }) => notify))
    if (secretEnv) await signerOf(secretEnv, env);
  const people = options.access
    ? await (await import("./access/people.ts")).People.open(options.access, env, logger)
    : undefined;
  // A secret that was read from a file often ends in a newline.
  const entrances = { people, token: env.ARTEL_TOKEN?.trim() || undefined };
  const gateway = await Gateway.listen({ host, port, ...entrances });
  let isAnnounced = false;
  const onMade = (token: string): void => {
    gateway.lock(token);
    if (!isAnnounced) return;
    logger.warn("an agent could now reach this server, so it wants the token in the address that it prints");
    options.onListening(own?.address ?? gateway.url);
  };
  const own = wantsToken(entrances) ? undefined : new OwnToken({ data, url: gateway.url, onMade });
  let log: Log | undefined;
  try {
    if (options.needsToken) own?.make();
    teams.onTeam = (team) => own?.guardAgainst(team);
    await teams.all();
    // A run keeps the team that it started with, which may be in no file now.
    const observer: Observer | undefined = own && { committed: (events, state) => own.guardAgainstRun(state, events) };
    log = await openLog(options, logger, teams, observer);
    gateway.serve({ ...log, teams, workspaces, data, terms, logger });
    logger.info({ url: gateway.url, teams: (await teams.all()).map(({ name }) => name) }, "listening");
    options.onListening(own?.address ?? gateway.url);
    isAnnounced = true;
    if (!stop.aborted) await once(stop, "abort");
    logger.info("stopping");
  } finally {
    own?.removeFile();
    await gateway.close();
    await log?.close();
  }
}
