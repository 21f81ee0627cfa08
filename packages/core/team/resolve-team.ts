import { durationMs } from "../../../schemas/duration.ts";
import { own } from "../../../schemas/json.ts";
import { defaultOutputTokens } from "../../../schemas/model-names.ts";
import { splitModelName } from "../../../schemas/names.ts";
import { modelsOf } from "../../../schemas/team.ts";
import { Sandbox, type TeamFile } from "../../../schemas/team-file.ts";
import type { Playbook, Role, Team, TieredPrice, Tool } from "../../../schemas/types.ts";
import { labelOf } from "./check-agents.ts";
import { includedByDefault } from "./included-files.ts";
import { tiersOf } from "./tiers.ts";

export interface ModelFacts {
  readonly price?: TieredPrice | undefined;
  readonly contextTokens?: number | undefined;
}

export interface InstructionFile {
  /** Absolute. */
  readonly path: string;
  readonly text: string;
}

/** What a team has beside its file's own keys. */
export interface TeamExtras {
  readonly file?: string | undefined;
  /** Replaces every role's model, and its fallbacks. */
  readonly model?: string | undefined;
  readonly functionTools?: Readonly<Record<string, Tool>>;
  /** The playbook files that roles name, by that name. */
  readonly playbooks?: Readonly<Record<string, Playbook>>;
  /** The files of instructions that roles name, by that name. */
  readonly instructions?: Readonly<Record<string, InstructionFile>>;
  /** The absolute paths of the files that outside agents get, by the path as it is written. */
  readonly agentFiles?: Readonly<Record<string, string>>;
  /** The servers of the file that `mcp` names. */
  readonly listed?: { readonly file: string; readonly servers: Team["mcp"] } | undefined;
  /** Asked only for what the team does not say itself. */
  readonly knownModel?: (model: string, providers: TeamFile["providers"]) => ModelFacts;
}

const CONTEXT_TOKENS = { ollama: 32_768, other: 128_000 };

const mapValues = <From, To>(
  record: Readonly<Record<string, From>>,
  map: (value: From, key: string) => To,
): Record<string, To> => Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));

export const optionalMs = (duration: string | undefined): number | undefined =>
  duration === undefined ? undefined : durationMs(duration);

type FactsOf = (model: string) => ModelFacts;

function resolveRole(written: TeamFile["roles"][string], file: TeamFile, extras: TeamExtras, factsOf: FactsOf): Role {
  const { instructions, timeout, stall, deadline, backoff, fallback, patience, playbook, reuse, ...role } = written;
  // Left empty when there is none, for `checkTeam` to report.
  const agent = role.agent && {
    ...role.agent,
    files: role.agent.files && mapValues(role.agent.files, (path) => own(extras.agentFiles ?? {}, path) ?? path),
  };
  const model = agent ? (role.model ?? labelOf(agent)) : (extras.model ?? role.model ?? file.model ?? "");
  const spares = extras.model ? undefined : fallback;
  const contextOf = (name: string): number => {
    const { provider } = splitModelName(name);
    const isOllama = (own(file.providers, provider)?.api ?? provider) === "ollama";
    return role.contextTokens ?? factsOf(name).contextTokens ?? CONTEXT_TOKENS[isOllama ? "ollama" : "other"];
  };
  return {
    ...role,
    model,
    agent,
    workspace: role.workspace ?? (agent?.command && "exclusive"),
    instructions:
      typeof instructions === "string" ? instructions : (own(extras.instructions ?? {}, instructions.file)?.text ?? ""),
    include: role.include ?? includedByDefault(written),
    timeoutMs: durationMs(timeout),
    stallMs: durationMs(stall),
    deadlineMs: optionalMs(deadline),
    backoffMs: durationMs(backoff),
    playbook: playbook && (own(extras.playbooks ?? {}, playbook) ?? playbook),
    contextTokens: contextOf(model),
    maxOutputTokens: role.maxOutputTokens ?? defaultOutputTokens([model, ...(spares ?? [])]),
    fallback: spares?.map((spare) => ({ model: spare, contextTokens: contextOf(spare) })),
    patienceMs: optionalMs(patience),
    ...(reuse && { reuseMs: durationMs(reuse) }),
    ...(role.tier && extras.model && !tiersOf(file.providers, model).includes(role.tier) && { tier: undefined }),
  };
}

/** Turns a team as written into the form that a run records. `checkTeam` says whether it makes sense. */
export function resolveTeam(file: TeamFile, extras: TeamExtras = {}): Team {
  const { model: _, heartbeat, roles, tools, sandbox, mcp, ...rest } = file;
  const commands = mapValues(
    tools,
    ({ timeout, backoff, ...tool }, name): Tool => ({
      kind: "command",
      name,
      ...tool,
      timeoutMs: optionalMs(timeout),
      backoffMs: optionalMs(backoff),
    }),
  );
  const facts = new Map<string, ModelFacts>();
  const factsOf: FactsOf = (model) => {
    const known = facts.get(model) ?? extras.knownModel?.(model, file.providers) ?? {};
    facts.set(model, known);
    return known;
  };
  const resolved = mapValues(roles, (role) => resolveRole(role, file, extras, factsOf));
  const prices = Object.values(resolved)
    .flatMap(modelsOf)
    .flatMap((model) => {
      const price = own(file.prices, model) ?? factsOf(model).price;
      return price ? [[model, price] as const] : [];
    });
  const instructionFiles = Object.values(extras.instructions ?? {})
    .map(({ path }) => path)
    .concat(Object.values(extras.agentFiles ?? {}), extras.listed?.file ?? []);
  const team: Team = {
    ...rest,
    file: extras.file,
    instructionFiles: instructionFiles.length > 0 ? instructionFiles : undefined,
    roles: resolved,
    mcp: typeof mcp === "string" ? (extras.listed?.servers ?? {}) : mcp,
    prices: { ...file.prices, ...Object.fromEntries(prices) },
    tools: { ...commands, ...extras.functionTools },
    sandbox: typeof sandbox === "string" ? Sandbox.parse({ kind: sandbox }) : sandbox,
    heartbeatMs: durationMs(heartbeat),
  };
  // Exactly what the log will give back: no `undefined`, and no link to objects that the caller may change.
  return JSON.parse(JSON.stringify(team)) as Team;
}
