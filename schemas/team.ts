import { z } from "zod";
import { LongDuration } from "./duration.ts";
import { JsonObject } from "./json.ts";
import { Tier } from "./model.ts";
import { QueueName } from "./names.ts";
import { Playbook } from "./playbook.ts";
import { Step } from "./step.ts";
import {
  Effort,
  Limits,
  McpServer,
  MemoryScope,
  OutsideAgent,
  Price,
  Provider,
  Sandbox,
  Tenancy,
  WorkspaceMode,
} from "./team-file.ts";
import { Tool } from "./tool.ts";
import { NotifyTarget, Trigger } from "./upkeep.ts";

export const Role = z.object({
  description: z.string(),
  instructions: z.string(),
  /** Workspace files that its tasks are given at the start. */
  include: z.array(z.string()).optional(),
  /** For a role with an `agent`, only a label. */
  model: z.string(),
  agent: OutsideAgent.optional(),
  tools: z.array(z.string()),
  delegates: z.array(z.string()),
  input: JsonObject.optional(),
  output: JsonObject.optional(),
  turns: z.number(),
  timeoutMs: z.number(),
  stallMs: z.number(),
  deadlineMs: z.number().optional(),
  retries: z.number(),
  backoffMs: z.number(),
  fallback: z.array(z.object({ model: z.string(), contextTokens: z.number() })).optional(),
  /** Without it, the process that does the work decides. */
  patienceMs: z.number().optional(),
  prepLimit: z.number().optional(),
  workspace: WorkspaceMode.optional(),
  approvePlans: z.boolean(),
  /** A name in agents.db, or the content of the file that the team named. */
  playbook: z.union([z.string(), Playbook]).optional(),
  contextTokens: z.number(),
  maxOutputTokens: z.number(),
  temperature: z.number().optional(),
  effort: Effort.optional(),
  tier: Tier.optional(),
  /** How old a reply of an earlier run may be, to stand for a call. */
  reuseMs: z.number().optional(),
  queue: QueueName.optional(),
});
export type Role = z.infer<typeof Role>;

/** The first choice, and then each fallback. */
export const modelsOf = ({ agent, model, fallback = [] }: Role): string[] =>
  agent ? [] : [model, ...fallback.map((spare) => spare.model)];

/** A call with more input tokens than a tier's `above` pays that tier's price for all its tokens. Tiers rise. */
export const TieredPrice = Price.extend({ tiers: z.array(Price.extend({ above: z.number() })).optional() });
export type TieredPrice = z.infer<typeof TieredPrice>;

export const RecordedServer = McpServer.extend({
  url: z.string().optional(),
  /** Its settings are an entry in a file such as `.mcp.json`. Then `command` and `url` only say what it is. */
  listed: z
    .object({
      file: z.string(),
      name: z.string(),
      digest: z.string(),
      /** For a server on offer: the digests of the files that its entry names, by their paths from the list's folder. */
      code: z.record(z.string(), z.string()).optional(),
    })
    .optional(),
});
export type RecordedServer = z.infer<typeof RecordedServer>;

const OneTeam = z.object({
  name: z.string(),
  /** The absolute path of the team file, which agents may not write. */
  file: z.string().optional(),
  /** The absolute paths of the files that instructions and servers came from, which agents may not write either. */
  instructionFiles: z.array(z.string()).optional(),
  lead: z.string().optional(),
  plan: z.array(Step).optional(),
  result: z.string().optional(),
  verify: z.string().optional(),
  roles: z.record(z.string(), Role),
  tools: z.record(z.string(), Tool),
  mcp: z.record(z.string(), RecordedServer),
  /** The servers came with a repository, and the team can do without them. With a `question`, they wait for a yes. */
  mcpOffer: z.object({ question: z.string().optional() }).optional(),
  providers: z.record(z.string(), Provider),
  prices: z.record(z.string(), TieredPrice),
  protect: z.array(z.string()),
  sandbox: Sandbox,
  fetch: z.object({ allow: z.array(z.string()) }),
  /** An absolute path. */
  files: z.string().optional(),
  /** The name of a declared command. */
  setup: z.string().optional(),
  commit: z.boolean(),
  heartbeatMs: z.number(),
  limits: Limits,
  memory: MemoryScope.optional(),
  tenant: Tenancy.optional(),
  /** Its program has a function that all input must pass through. */
  redacts: z.literal(true).optional(),
  notify: z.array(NotifyTarget).optional(),
  triggers: z.array(Trigger).optional(),
  retain: LongDuration.optional(),
});

/** A team as a run records it. Defaults are filled in, so that a release with other defaults alters no run. */
export const Team = OneTeam.extend({
  /** By name, the teams that its steps call on, and all that those call on. */
  teams: z.record(z.string(), OneTeam).optional(),
});
export type Team = z.infer<typeof Team> & {
  /** The team that it works for, as a step. Never recorded. */
  readonly parent?: Team | undefined;
};
