import type { Logger } from "pino";
import type { RunService } from "../../packages/hosting/run-service.ts";
import type { Runs } from "../../packages/hosting/runs.ts";
import type { RunChanges } from "../../packages/sdk/changes/run-changes.ts";
import type { KnowledgeService } from "../../packages/sdk/knowledge.ts";
import type { Terms } from "../protocols/terms.ts";
import type { Metrics } from "./metrics.ts";
import type { TraceRequest } from "./request-tracer.ts";
import type { Streams } from "./streams.ts";
import type { TeamFolder } from "./team-folder.ts";
import type { RunWorkspaces } from "./workspaces/run-workspaces.ts";

/** What the routes work with. */
export interface Backend {
  readonly runs: Pick<
    Runs,
    keyof RunService | "entry" | "state" | "isInUse" | "refuseChildId" | "catchUp" | "reply" | "intake" | "has"
  >;
  readonly changes: RunChanges;
  readonly knowledge: KnowledgeService;
  readonly teams: TeamFolder;
  readonly workspaces: RunWorkspaces;
  /** The data folder, as an absolute path. */
  readonly data: string;
  readonly terms: Terms;
  readonly streams: Streams;
  readonly metrics: Metrics;
  readonly trace: TraceRequest;
  readonly logger: Logger;
  /** Rejects with the reason while commands cannot be taken, after waiting up to `limitMs` for that to pass. */
  ready(limitMs?: number): Promise<unknown>;
}
