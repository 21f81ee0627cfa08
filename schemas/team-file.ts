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
  /** A program that speaks version 1 of the Agent Client Protocol on its standard input and output. */
  command: z.array(z.string()).min(1).optional(),
  /** The variables that the program gets. It can read them, and it has the network. */
  env: z.array(VariableName).optional(),
  /** Files to copy into its home folder at each start: by the path there, a file beside the team file. */
  files: z.record(z.string(), z.string().min(1)).optional(),
  /** With `true`, its requests for permission are put to a person. Otherwise they are granted. */
  approval: z.boolean().optional(),
  /** In place of `command`: the address of an Agent2Agent service, or of its card. */
  a2a: ServiceUrl.optional(),
  /** The variable that holds the bearer token for `a2a`. It is sent to that origin only. */
  tokenEnv: VariableName.optional(),
});
export type OutsideAgent = z.infer<typeof OutsideAgent>;

export const RoleFile = z.strictObject({
  /** What a role that may delegate to this one is told about it. */
  description: z.string().default(""),
  /**
   * What its agents are told in every model call. A `file` is found from the team file, or for `defineTeam` from the
   * current folder, and its front matter is left out. The text is recorded with the team, so a change reaches only
   * later runs. A server needs no restart for that.
   */
  instructions: z.union([z.string(), z.strictObject({ file: z.string().min(1) })]).default(""),
  /**
   * Single files, by their paths from the top of the workspace, that each of its tasks is given at the start, without
   * their front matter. A role that has a file tool or `bash`, and no playbook, gets `AGENTS.md` by default. That name
   * stands for all that the repository tells agents, and `[]` turns it off. Any other file that cannot be read fails
   * the task.
   */
  include: z.array(WorkspaceFile).max(CAPS.includedFiles).optional(),
  /** By default the team's. */
  model: ModelName.optional(),
  /** Another program plays the role, in place of a model. See docs/other-agents.md. */
  agent: OutsideAgent.optional(),
  /** Built-in tools, declared commands, and `SERVER.TOOL` or `SERVER.*` of MCP servers. */
  tools: z.array(z.string()).default([]),
  /** The roles that it may hand work to. */
  delegates: z.array(z.string()).default([]),
  /** A JSON Schema that its input must fit before its task starts. */
  input: JsonObject.optional(),
  /** A JSON Schema that its result must fit to be accepted. */
  output: JsonObject.optional(),
  /** How many model calls one attempt may make. */
  turns: Count.default(50),
  /** The time for one model call, or for one tool call that has no timeout of its own. */
  timeout: Duration.default("15m"),
  /** How long a model may be silent inside a call. */
  stall: Duration.default("5m"),
  /** The working time of one attempt, with waits left out. By default there is no limit. */
  deadline: Duration.optional(),
  /** Further tries of a failed model call. */
  retries: Retries.default(4),
  /** The first delay between tries. It doubles, with jitter of at most 25%. */
  backoff: Delay.default("1s"),
  /** Models to go on with, in order, once `retries` are spent. */
  fallback: z.array(ModelName).max(CAPS.fallbacks).optional(),
  /**
   * How long a task then waits for a model service that is away. The default is `1h` under `serve` and `worker`, and no
   * wait elsewhere. See docs/money.md.
   */
  patience: Delay.optional(),
  /** The share of `turns`, such as `0.3`, that it may spend only reading. */
  prepLimit: z.number().gt(0).max(1).optional(),
  /**
   * How its tasks share the files. The default is `exclusive` if any of its tools, functions aside, has an effect, and
   * otherwise `shared`. See docs/workspaces.md.
   */
  workspace: WorkspaceMode.optional(),
  /** A person sees each of its plans before it runs. */
  approvePlans: z.boolean().default(false),
  /**
   * A file relative to the team file, or else the name of an imported playbook. In `defineTeam` it can only be a name.
   * See docs/playbooks.md.
   */
  playbook: z.string().min(1).optional(),
  /**
   * Near this size, its oldest exchanges are compacted. The default is the model's size where that is known, or else
   * 128,000. On Ollama it is 32,768.
   */
  contextTokens: Count.optional(),
  /**
   * The size of one reply, with its thinking. The default is 32,000 if the model and its fallbacks are all Claude 4,
   * GPT-5, Gemini 2.5 or later, or of OpenAI's o series. Otherwise it is 16,000.
   */
  maxOutputTokens: Count.optional(),
  /** It is sent only if given, since many models refuse it. */
  temperature: z.number().min(0).max(2).optional(),
  /** How hard the model thinks. By default the service decides. */
  effort: Effort.optional(),
  /** A tier that costs half as much, and is slower. See docs/bill.md. */
  tier: Tier.optional(),
  /** How old an earlier run's reply may be, to stand for an equal call. See docs/bill.md. */
  reuse: LongDuration.optional(),
  /** On Kafka, only the workers of this queue make its calls. See docs/operations.md. */
  queue: QueueName.optional(),
});

export const CommandToolFile = z.strictObject({
  /** What the model is told about it. */
  description: z.string().default(""),
  /**
   * The program and its arguments, run in the workspace and never through a shell. `"{name}"` stands for the value of
   * that parameter.
   */
  command: z.array(z.string()).min(1),
  /** A JSON Schema of type `object` for a call's arguments. Arguments that break it go back to the agent. */
  parameters: JsonObject.default({ type: "object", properties: {} }),
  /** After a crash, a `none` or `idempotent` call is repeated. A `once` call never is. */
  effect: ToolEffect.default("once"),
  /**
   * With `true`, nobody is asked before a call that may already have acted is made again. After a crash, `effect` still
   * decides. See docs/money.md.
   */
  repeatable: z.boolean().optional(),
  /**
   * With `true` or an object, a person approves each call, with its exact arguments. `when` is a JSON Schema that picks
   * the calls to ask about.
   */
  approval: Approval.default(false),
  /** After this time the command and all that it started are killed. By default its role's. */
  timeout: Duration.optional(),
  /** Further tries of a `none` or `idempotent` call that fails or times out. By default there are none. */
  retries: Retries.optional(),
  /** The pause before the first further try. By default `1s`. */
  backoff: Delay.optional(),
  /**
   * A template for an `idempotent` call's key, over its arguments and the run's context, such as `refund-{order}` or
   * `refund-{context.order}`. See docs/money.md.
   */
  key: z.string().min(1).optional(),
  /** Variables to pass to it. It gets no others but `PATH`, `HOME`, the locale and those in `sandbox.env`. */
  env: Variables,
  /** Whether it may use the network from the sandbox. */
  network: z.boolean().default(false),
  /** With `false` it runs unconfined. */
  sandbox: z.boolean().default(true),
  /** On Kafka, the queue whose workers call it. By default its caller's. */
  queue: QueueName.optional(),
});

const HeaderValue = z.string().regex(/^[\t -~]*$/, "a header's value is one line of ASCII");
const Headers = z.record(HeaderName, z.union([HeaderValue, z.strictObject({ env: VariableName })]));

export const McpServer = z.strictObject({
  /** A server to start, outside the workspace. */
  command: z.array(z.string()).min(1).optional(),
  /** In place of `command`: the address of a server that is running. */
  url: ServiceUrl.optional(),
  /** Variables to pass to `command`. */
  env: Variables,
  /** The variable that holds a bearer token for `url`. */
  tokenEnv: VariableName.optional(),
  /** Headers to send to `url`. A value that is text is logged, so write a secret as `{ env: VARIABLE }`. */
  headers: Headers.optional(),
  /** As for a declared command, for all of the server's tools. */
  repeatable: z.boolean().optional(),
  /** As for a declared command, for those of its tools that are safe to repeat. */
  retries: Retries.optional(),
  /** The pause before the first further try. */
  backoff: Delay.optional(),
});
export type McpServer = z.infer<typeof McpServer>;

export const Provider = z.strictObject({
  /** The API that the service speaks. It wins over `ARTEL_OPENAI_API`. */
  api: ApiName.optional(),
  /**
   * For OpenAI's APIs, what comes before `/responses` or `/chat/completions`. For the others, the server's address. It
   * wins over a built-in provider's variable.
   */
  baseUrl: ServiceUrl.optional(),
  /** The variable that holds the key. If it is not set, no run starts. */
  apiKeyEnv: VariableName.optional(),
  /**
   * Headers to send with each call, in place of Artel's own of the same name. One that carries a secret, such as
   * `authorization` or `x-api-key`, must be written `{ env: VARIABLE }`. The variable holds the whole value, with any
   * `Bearer`.
   */
  headers: Headers.optional(),
  /**
   * How many calls are made at once, over all the runs of one process. The rest queue, and their `timeout` and `stall`
   * start when they leave the queue.
   */
  concurrency: Count.optional(),
  /** Fields to add to each request. It cannot set one that Artel sets. It is logged, so put no secret there. */
  body: JsonObject.optional(),
});
export type Provider = z.infer<typeof Provider>;

const Dollars = z.number().min(0);
/** Dollars per million tokens. */
export const Price = z.strictObject({
  /** For the tokens that are sent. */
  input: Dollars,
  /** For the tokens of replies. */
  output: Dollars,
  /** For tokens that are read from the service's cache. */
  cachedInput: Dollars.optional(),
  /** For tokens that are written to that cache. */
  cacheWrite: Dollars.optional(),
  /** Dollars per thousand web searches. */
  searches: Dollars.optional(),
});
export type Price = z.infer<typeof Price>;

export const SandboxKind = z.enum(["auto", "bubblewrap", "docker", "none"]);
export type SandboxKind = z.infer<typeof SandboxKind>;

export const Sandbox = z.strictObject({
  /**
   * Where `auto` finds no sandbox, a person is asked once in each run whether commands may run unconfined. `none` runs
   * them so without asking.
   */
  kind: SandboxKind.default("auto"),
  /** The Docker image, by default `node:22-bookworm`. If you name one, `auto` tries Docker first. */
  image: z.string().optional(),
  /** Whether commands may use the network. */
  network: z.boolean().default(false),
  /** More paths that commands may read. */
  mounts: z.array(z.string()).default([]),
  /** Variables to pass to all commands. */
  env: Variables,
});
export type Sandbox = z.infer<typeof Sandbox>;

export const Limits = z.strictObject({
  /** Levels of delegation. The lead and the steps of a fixed plan are at depth 0. */
  depth: z.int().min(0).max(16).default(2),
  /** How many children of one parent, or steps of the fixed plan, work at once. The rest queue. */
  children: Count.default(8),
  /** How often one step may be sent back. A person's reworks do not count. */
  reworks: z.int().min(0).max(4).default(2),
  /** Tasks in the run, with those of its child teams. A message to a completed run begins the count anew. */
  tasks: Count.default(200),
  /** The run's input and output tokens. By default there is no limit. */
  tokens: Count.optional(),
  /**
   * The run's cost in dollars. It needs a price for every model. That of a child team's model may stand in either
   * team's `prices`.
   */
  cost: z.number().gt(0).optional(),
  /** With `true`, calls in flight count too, so that neither `tokens` nor `cost` is ever passed. */
  reserve: z.boolean().optional(),
});

/** `by` names the keys of the context that must be equal for two runs to share what they save. */
export const MemoryScope = z.strictObject({ by: z.array(ContextKey).max(CAPS.contextKeys) });

/** How the runs of different customers share a server. */
export const Tenancy = z.strictObject({
  /** The key of the context that names a run's tenant. */
  by: ContextKey,
  /** How many runs of one tenant work at once in a process. The rest queue. A run that waits holds no place. */
  runs: Count.optional(),
  /** The dollars that one tenant may spend within `per`. Then its starts and messages are refused. */
  cost: z.number().gt(0).optional(),
  /** The tokens that one tenant may spend within `per`. */
  tokens: Count.optional(),
  /** The period of that budget. It slides, in steps of a sixtieth. */
  per: LongDuration.optional(),
});
export type Tenancy = z.infer<typeof Tenancy>;

/**
 * A team is one YAML or JSON file. An unknown key is a mistake, and `artel check` names the place of each mistake.
 *
 * A run records its team when it starts, so editing the file alters no run until `artel resume RUN -t FILE`. Because it
 * is recorded, the file names the variables that hold keys, and never the keys themselves.
 */
export const TeamFile = z.strictObject({
  /** A server knows the team by this name. */
  name: Name,
  /**
   * The model of every role that names none. The name is split at its first slash. `check`, `doctor` and `run` warn of
   * a model that its maker is known to have retired, unless the team gives the provider an address.
   */
  model: ModelName.optional(),
  /** The role that gets the request. Give this or `plan`, not both. */
  lead: z.string().optional(),
  /**
   * A fixed list of steps, which runs with no lead.
   *
   * A step has exactly one of `role`, `tool`, `ask`, `wait` and `team`. In its `args` and `input`, these stand for
   * other values:
   *
   * - `{ $from: STEP }` is that step's result, and implies that it is needed. Add `path: /items/0` to pick a part by
   *   JSON Pointer.
   * - `{ $from: request }` is the request.
   * - `{ $from: $input }` is the `input` that the team was given as another team's step, or else the request.
   * - With `each`, `{ $item: /path }` is a part of the item, and `{ $item: "" }` is all of it.
   *
   * `artel check` finds a path that the earlier role's `output` schema rules out, through child teams too. It also
   * finds an `input` that a child team can never take or that lacks a part which the child reads, and a `compensate`
   * whose parameters or `key` do not fit `{ args, result }`. A mistake that only a run can show fails the step.
   */
  plan: z.array(Step).min(1).max(CAPS.planSteps).optional(),
  /** The step whose output is the run's. By default the last. */
  result: z.string().optional(),
  /** A role that checks the result against each requirement of the brief. */
  verify: z.string().optional(),
  /** The roles, by name. */
  roles: z.record(Name, RoleFile).default({}),
  /**
   * Declared commands, by name.
   *
   * For what a command gets and returns, see docs/tools.md.
   */
  tools: z.record(ToolName, CommandToolFile).default({}),
  /** MCP servers by name, or the path of a file that lists them, such as `.mcp.json`. */
  mcp: z.union([z.string().min(1), z.record(ToolName, McpServer)]).default({}),
  /**
   * Model services, by name.
   *
   * `anthropic`, `openai` and `ollama` are built in. For their variables, see docs/models.md.
   */
  providers: z.record(Name, Provider).default({}),
  /**
   * What models cost, in dollars per million tokens, by the model's name.
   *
   * Where the team gives no price or `contextTokens`, they come from the list in the package `@pydantic/genai-prices`,
   * with no use of the network, and are recorded with the run.
   *
   * - Artel adds the newest models of Anthropic, OpenAI and Google, which that list lacks. A model that is in neither
   *   runs with no cost shown, and `limits.cost` then needs its price here. It never gets the price of a model with a
   *   similar name.
   * - The address says whose prices apply. Ollama, and a `baseUrl` that is no known service's, get none.
   * - Where `ANTHROPIC_BASE_URL` or `OPENAI_BASE_URL` leads elsewhere, Claude and GPT models are taken to be behind a
   *   proxy, and keep their makers' prices. Models with open weights get none.
   * - A model of the AI SDK is looked up by its provider's name.
   * - A call with a long input pays the higher rate, where there is one. Of prices that vary with the hour, the highest
   *   counts.
   */
  prices: z.record(ModelName, Price).default({}),
  /**
   * Globs of files that agents cannot write, whether they exist or not. `.git`, the team file and files of instructions
   * are always protected.
   */
  protect: z.array(z.string().min(1)).default([]),
  /**
   * How commands are confined: a kind alone, or an object.
   *
   * For what a sandbox hides and allows, see docs/security.md.
   */
  sandbox: z.union([SandboxKind, Sandbox]).default("auto"),
  /** `allow` lists the hosts that `fetch_url` may reach beside public ones. */
  fetch: z.strictObject({ allow: z.array(z.string()).default([]) }).prefault({}),
  /** A folder, relative to the team file, that a server copies into each run's workspace. */
  files: z.string().optional(),
  /**
   * A declared command that is run first in each new worktree and each workspace of a server, with no arguments and no
   * approval. A crash can make it run again.
   */
  setup: z.string().optional(),
  /** Commit each task's files to git before its result is handed on. This needs a clean tree. */
  commit: z.boolean().default(false),
  /** How often each working task reports. */
  heartbeat: Duration.default("30s"),
  /** What one run may use. */
  limits: Limits.prefault({}),
  /**
   * `by` lists the keys of the context that must be equal for runs to share memories and scripts. By default all must
   * be, and `[]` shares everything. See docs/playbooks.md.
   */
  memory: MemoryScope.optional(),
  /** Makes tenants take turns, each within its budget. See docs/customers.md. */
  tenant: Tenancy.optional(),
  /** Where a server announces a run's questions and its end. See docs/customers.md. */
  notify: z.array(NotifyTarget).max(20).optional(),
  /** What makes a server start a run by itself. See docs/customers.md. */
  triggers: z.array(Trigger).max(100).optional(),
  /** How long after its end a server erases a run. By default it is kept. */
  retain: LongDuration.optional(),
});
export type TeamFile = z.output<typeof TeamFile>;
