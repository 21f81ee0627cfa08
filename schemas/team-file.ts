import { z } from "zod";
import { CAPS } from "./caps.ts";
import { ContextKey } from "./context.ts";
import { Delay, Duration, LongDuration } from "./duration.ts";
import { JsonObject } from "./json.ts";
import { ApiName, Tier } from "./model.ts";
import { HeaderName, ModelName, Name, QueueName, ToolName } from "./names.ts";
import { Step } from "./step.ts";
import { ToolEffect } from "./tool.ts";
import { Approval, NotifyTarget, ServiceUrl, Trigger, VariableName } from "./upkeep.ts";

const Count = z.int().min(1);
const Retries = z.int().min(0).max(1000);
const Variables = z.array(VariableName).default([]);

const WorkspaceFile = z
  .string()
  .min(1)
  .refine(
    (path) => !/^([/\\]|~\/|[A-Za-z]:[/\\])|(^|[/\\])\.\.([/\\]|$)/.test(path),
    'write a path from the top of the workspace, without "..", such as docs/style.md',
  )
  .refine((path) => !/\*|\/$|^\.$/.test(path), "name one file, not a folder or a pattern");

export const WorkspaceMode = z.enum(["shared", "exclusive", "isolated"]);
export type WorkspaceMode = z.infer<typeof WorkspaceMode>;

export const Effort = z.enum(["low", "medium", "high", "xhigh", "max"]);
export type Effort = z.infer<typeof Effort>;

/** A program that plays a role: a `command` that speaks the Agent Client Protocol, or the address of an `a2a` agent. */
export const OutsideAgent = z.strictObject({
  command: z.array(z.string()).min(1).optional(),
  env: z.array(VariableName).optional(),
  /** By a path in its home folder, the file to put there. */
  files: z.record(z.string(), z.string().min(1)).optional(),
  approval: z.boolean().optional(),
  a2a: ServiceUrl.optional(),
  tokenEnv: VariableName.optional(),
});
export type OutsideAgent = z.infer<typeof OutsideAgent>;

export const RoleFile = z.strictObject({
  description: z.string().default(""),
  instructions: z.union([z.string(), z.strictObject({ file: z.string().min(1) })]).default(""),
  include: z.array(WorkspaceFile).max(CAPS.includedFiles).optional(),
  model: ModelName.optional(),
  agent: OutsideAgent.optional(),
  tools: z.array(z.string()).default([]),
  delegates: z.array(z.string()).default([]),
  input: JsonObject.optional(),
  output: JsonObject.optional(),
  turns: Count.default(50),
  timeout: Duration.default("15m"),
  stall: Duration.default("5m"),
  deadline: Duration.optional(),
  retries: Retries.default(4),
  backoff: Delay.default("1s"),
  fallback: z.array(ModelName).max(CAPS.fallbacks).optional(),
  patience: Delay.optional(),
  prepLimit: z.number().gt(0).max(1).optional(),
  workspace: WorkspaceMode.optional(),
  approvePlans: z.boolean().default(false),
  playbook: z.string().min(1).optional(),
  contextTokens: Count.optional(),
  maxOutputTokens: Count.optional(),
  temperature: z.number().min(0).max(2).optional(),
  effort: Effort.optional(),
  tier: Tier.optional(),
  reuse: LongDuration.optional(),
  queue: QueueName.optional(),
});

export const CommandToolFile = z.strictObject({
  description: z.string().default(""),
  command: z.array(z.string()).min(1),
  parameters: JsonObject.default({ type: "object", properties: {} }),
  effect: ToolEffect.default("once"),
  repeatable: z.boolean().optional(),
  approval: Approval.default(false),
  timeout: Duration.optional(),
  retries: Retries.optional(),
  backoff: Delay.optional(),
  key: z.string().min(1).optional(),
  env: Variables,
  network: z.boolean().default(false),
  sandbox: z.boolean().default(true),
  queue: QueueName.optional(),
});

const HeaderValue = z.string().regex(/^[\t -~]*$/, "a header's value is one line of ASCII");
const Headers = z.record(HeaderName, z.union([HeaderValue, z.strictObject({ env: VariableName })]));

export const McpServer = z.strictObject({
  command: z.array(z.string()).min(1).optional(),
  url: ServiceUrl.optional(),
  env: Variables,
  /** The variable that holds a bearer token for `url`. */
  tokenEnv: VariableName.optional(),
  headers: Headers.optional(),
  repeatable: z.boolean().optional(),
  retries: Retries.optional(),
  backoff: Delay.optional(),
});
export type McpServer = z.infer<typeof McpServer>;

export const Provider = z.strictObject({
  api: ApiName.optional(),
  baseUrl: ServiceUrl.optional(),
  apiKeyEnv: VariableName.optional(),
  headers: Headers.optional(),
  concurrency: Count.optional(),
  /** Added to each request. */
  body: JsonObject.optional(),
});
export type Provider = z.infer<typeof Provider>;

const Dollars = z.number().min(0);
/** Dollars per million tokens. */
export const Price = z.strictObject({
  input: Dollars,
  output: Dollars,
  cachedInput: Dollars.optional(),
  cacheWrite: Dollars.optional(),
  /** Dollars per thousand web searches. */
  searches: Dollars.optional(),
});
export type Price = z.infer<typeof Price>;

export const SandboxKind = z.enum(["auto", "bubblewrap", "docker", "none"]);
export type SandboxKind = z.infer<typeof SandboxKind>;

export const Sandbox = z.strictObject({
  kind: SandboxKind.default("auto"),
  image: z.string().optional(),
  network: z.boolean().default(false),
  mounts: z.array(z.string()).default([]),
  env: Variables,
});
export type Sandbox = z.infer<typeof Sandbox>;

export const Limits = z.strictObject({
  depth: z.int().min(0).max(16).default(2),
  children: Count.default(8),
  reworks: z.int().min(0).max(4).default(2),
  tasks: Count.default(200),
  tokens: Count.optional(),
  cost: z.number().gt(0).optional(),
  reserve: z.boolean().optional(),
});

/** `by` names the keys of the context that must be equal for two runs to share what they save. */
export const MemoryScope = z.strictObject({ by: z.array(ContextKey).max(CAPS.contextKeys) });

/** `by` is the key of the context that names a run's tenant. `cost` and `tokens` are each tenant's budget within `per`. */
export const Tenancy = z.strictObject({
  by: ContextKey,
  runs: Count.optional(),
  cost: z.number().gt(0).optional(),
  tokens: Count.optional(),
  per: LongDuration.optional(),
});
export type Tenancy = z.infer<typeof Tenancy>;

/** A team as people write it. */
export const TeamFile = z.strictObject({
  name: Name,
  model: ModelName.optional(),
  lead: z.string().optional(),
  plan: z.array(Step).min(1).max(CAPS.planSteps).optional(),
  result: z.string().optional(),
  verify: z.string().optional(),
  roles: z.record(Name, RoleFile).default({}),
  tools: z.record(ToolName, CommandToolFile).default({}),
  /** Or the path of a file that lists them, such as `.mcp.json`. */
  mcp: z.union([z.string().min(1), z.record(ToolName, McpServer)]).default({}),
  providers: z.record(Name, Provider).default({}),
  prices: z.record(ModelName, Price).default({}),
  protect: z.array(z.string().min(1)).default([]),
  sandbox: z.union([SandboxKind, Sandbox]).default("auto"),
  fetch: z.strictObject({ allow: z.array(z.string()).default([]) }).prefault({}),
  files: z.string().optional(),
  setup: z.string().optional(),
  commit: z.boolean().default(false),
  heartbeat: Duration.default("30s"),
  limits: Limits.prefault({}),
  memory: MemoryScope.optional(),
  tenant: Tenancy.optional(),
  notify: z.array(NotifyTarget).max(20).optional(),
  triggers: z.array(Trigger).max(100).optional(),
  retain: LongDuration.optional(),
});
export type TeamFile = z.output<typeof TeamFile>;
