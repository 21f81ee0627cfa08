import { randomUUID } from "node:crypto";
import type { z } from "zod";
import { RunState } from "../../packages/core/index.ts";
import { assertSameBrief, briefOf, isSameBrief } from "../../packages/core/run/commands/start.ts";
import { keyReused } from "../../packages/core/state/command-ids.ts";
import { tenantOf } from "../../packages/core/state/tenant.ts";
import { readLog } from "../../packages/hosting/read-log.ts";
import { ofOtherTeam } from "../../packages/hosting/refusals.ts";
import { newRunId, runIdFor } from "../../packages/hosting/run-id.ts";
import type { RunService } from "../../packages/hosting/run-service.ts";
import { readAttachments } from "../../packages/sdk/attachments.ts";
import type { StartRequest } from "../../schemas/api.ts";
import { Traceparent } from "../../schemas/context.ts";
import { hasCode } from "../../schemas/errors.ts";
import type { Summary } from "../../schemas/types.ts";
import type { Permit } from "./access/permit.ts";
import type { Backend } from "./backend.ts";
import { redactUploads } from "./workspaces/redact-uploads.ts";
import { uploadsIn } from "./workspaces/uploads.ts";

/** The id of a start's command begins with one of these. No caller chooses that beginning, so it tells whose run it is. */
export const BY_CALLER = "caller ";
export const BY_TRIGGER = "trigger ";

/** The HTTP request that asks for a run. */
export interface Origin {
  /** Its route's pattern, for the trace. */
  readonly route: string;
  readonly headers: Record<string, string>;
  /** Its idempotency key. */
  readonly key?: string | undefined;
  /** Its caller's. The run of a trigger has none. */
  readonly permit?: Permit;
  /** The rest of its command's id, for a caller who has just found that there is no such run. */
  readonly command?: string;
}

const find = (runs: RunService, id: string): Promise<Summary | undefined> =>
  runs.summary(id).catch((error) => {
    if (hasCode(error, "not_found")) return undefined;
    throw error;
  });

/** A run may have taken another team since, and a repeat of its start still names the first. */
async function assertSameTeam(runs: RunService, { id, team }: Summary, name: string): Promise<void> {
  if (team === name) return;
  for await (const event of runs.events(id)) {
    if (event.type === "run.started" && event.data.team.name === name) return;
    break;
  }
  throw ofOtherTeam(id, team);
}

/** The one way in which a gateway starts a run, whatever the protocol. Resolves with its id once it is durable. */
export async function startRun(
  { runs, teams, workspaces, metrics, trace, ready }: Backend,
  request: z.output<typeof StartRequest>,
  { route, headers, key, permit, command }: Origin,
): Promise<string> {
  const startMs = Date.now();
  const {
    id = key ? runIdFor(permit?.ownKey(key) ?? key) : newRunId(),
    team: name,
    files = {},
    attachments: given,
    ...words
  } = request;
  const context = permit ? permit.demandStart(name, words.context) : words.context;
  const brief = { ...words, context, attachments: given && (await readAttachments(given)) };
  const traceparent = Traceparent.safeParse(headers.traceparent).data;
  const known = command ? undefined : await find(runs, id).finally(() => permit?.demandId(id));
  runs.refuseChildId(id);
  if (known) {
    // Only the log has what the attachments hold.
    const recorded = known.attachments
      ? briefOf(RunState.from(await readLog(runs, id)))
      : { ...known, attachments: [] };
    const isNamedByKey = key && request.id === undefined;
    const repeated = runs.intake.briefFor((await runs.state(id)).team, brief, recorded);
    if (isNamedByKey && (known.team !== name || !isSameBrief(recorded, repeated))) throw keyReused();
    assertSameBrief(id, recorded, repeated);
    await assertSameTeam(runs, known, name);
    return id;
  }
  const team = await teams.named(name);
  const redact = runs.intake.redactionFor(team);
  const uploads = redact ? await redactUploads(uploadsIn(files), redact) : uploadsIn(files);
  // While the log is away, each retry would leave a folder behind.
  await ready();
  const record = (workspace: string): Promise<void> =>
    (permit ?? runs).submit({
      type: "start",
      id: `${permit ? BY_CALLER : BY_TRIGGER}${command ?? randomUUID()}`,
      run: id,
      ...brief,
      traceparent,
      team,
      workspace,
      fresh: true,
      ...(uploads.length > 0 && { uploads: uploads.map(({ path }) => path) }),
    });
  // Someone else may have taken the id meanwhile.
  const isNew = await workspaces.start(id, team, uploads, record).finally(() => permit?.demandId(id));
  if (isNew) {
    metrics.countStart(name, tenantOf({ team, labels: context }));
    void trace(id, { route, startMs, endMs: Date.now(), headers });
  } else await assertSameTeam(runs, await runs.summary(id), name);
  return id;
}
