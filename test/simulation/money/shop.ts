import type { JsonObject } from "../../../schemas/json.ts";
import type { Team } from "../../../schemas/team.ts";
import type { Tool, ToolOf } from "../../../schemas/tool.ts";
import type { Dice } from "../dice.ts";
import { MODELS, validTeam } from "../teams.ts";

/** What each order is owed. */
export const PRICE = 100;
export const FINANCE = "finance";
const LARGE = 60;

const APPROVALS = [{ groups: [FINANCE] }, { groups: [FINANCE], when: { properties: { cents: { minimum: LARGE } } } }];
const TEMPLATES = ["refund-{order}-{cents}", "shop-{order}-{cents}", undefined];
/** For the shops that have only one order. */
const OF_CONTEXT = "refund-{context.order}";
const PARAMETERS = { type: "object", properties: { order: {}, cents: {}, note: {} } };

export const orderOf = ({ order }: JsonObject): number => Number(String(order).replace("#", ""));

export function needsApproval(tool: Tool | undefined, { cents }: JsonObject): boolean {
  const approval = tool?.approval;
  return typeof approval === "object" && (approval.when === undefined || Number(cents) >= LARGE);
}

/** A team that refunds orders, and what the books must know of it. */
export interface Shop {
  readonly team: Team;
  /** Those that every run must pay. A list or a follow-up may bring others. */
  readonly orders: readonly number[];
  /** The order that is for two seats, and so may be paid by two equal calls. */
  readonly forTwo: number | undefined;
  readonly hasGate: boolean;
  /** From the start, every question about a refund is for finance. */
  readonly asksFinance: boolean;
  readonly waitsForVerifier: boolean;
  /** The team after somebody has edited its tool. `hasForks`: it is the first run's, and that has been forked. */
  edited(team: Team, hasForks: boolean): Team;
  /** The tool as a newer program has it. */
  stricter(tool: Tool): Tool;
}

type Shape = "lead" | "agent" | "agents" | "list" | "step" | "branches";

function payingSteps(shape: Shape, needs: string[]): object[] {
  const part = (path: string) => ({ $from: "find", path });
  const each = part("/list");
  if (shape === "agent") return [{ id: "pay", role: "clerk", needs }];
  if (shape === "agents") return [{ id: "pay", role: "clerk", each, needs }];
  if (shape === "list")
    return [
      { id: "pay", tool: "refund", each, args: { order: { $item: "/order" }, cents: { $item: "/cents" } }, needs },
    ];
  const step = { id: "pay", tool: "refund", args: { order: part("/order"), cents: PRICE }, needs };
  if (shape === "step") return [step];
  return [
    { ...step, when: { ...part("/flag"), equals: true } },
    { ...step, id: "other", when: { ...part("/flag"), equals: false } },
  ];
}

export function someShop({ chance, pick, below }: Dice): Shop {
  const shape = pick<Shape>(["lead", "lead", "agent", "agents", "list", "list", "step", "branches"]);
  const isOfAgents = ["lead", "agent", "agents"].includes(shape);
  const isIdempotent = chance(0.6);
  const hasTemplates = isIdempotent && chance(0.4);
  const asks = shape !== "lead" && chance(0.3);
  const verifies = chance(0.2);
  const approval = chance(0.25) ? pick(APPROVALS) : undefined;
  const isOfOneOrder = shape === "step" || shape === "branches";
  const orders = [17, 18].slice(0, isOfOneOrder ? 1 : 1 + below(2));
  const templates = isOfOneOrder ? [...TEMPLATES, OF_CONTEXT, OF_CONTEXT] : TEMPLATES;

  // A tool step waits for the verifier unasked.
  const needs = [asks ? "gate" : "find", ...(verifies && (isOfAgents || chance(0.5)) ? ["verify"] : [])];
  const plan = [
    { id: "find", role: "finder" },
    ...(asks ? [{ id: "gate", ask: "Pay?", groups: [FINANCE], needs: ["find"] }] : []),
    ...payingSteps(shape, needs),
    ...(!verifies && chance(0.3) ? [{ id: "check", role: "judge", reviews: pick([["pay"], ["find", "pay"]]) }] : []),
  ];
  const role = { turns: 12, retries: 0, workspace: pick(["shared", "shared", "exclusive"]) };
  const refund = {
    command: ["refund"],
    network: true,
    parameters: PARAMETERS,
    effect: isIdempotent ? "idempotent" : "once",
    approval,
    ...(isIdempotent && { retries: below(2) }),
    ...(hasTemplates && { key: pick(templates) }),
  };
  const written = validTeam({
    name: "shop",
    model: MODELS[0],
    tools: { refund },
    roles: {
      clerk: { ...role, tools: ["refund"], delegates: ["helper"] },
      helper: { ...role, tools: ["refund"] },
      finder: { tools: [] },
      judge: { tools: [] },
    },
    limits: { children: 1 + below(3), reworks: 2 },
    ...(shape === "lead" ? { lead: "clerk" } : { plan }),
    ...(verifies && { verify: "judge", ...(shape !== "lead" && { result: "find" }) }),
  });

  const { command, env, network, sandbox, ...described } = written.tools.refund as ToolOf<"command">;
  const team: Team = chance(0.2) ? written : { ...written, tools: { refund: { ...described, kind: "function" } } };

  const stricter = (tool: Tool): Tool => ({ ...tool, approval: pick(APPROVALS) });
  return {
    team,
    orders,
    // A template takes equal calls for one.
    forTwo: !hasTemplates && chance(0.5) ? orders[0] : undefined,
    hasGate: asks && !isOfAgents,
    asksFinance: asks || approval !== undefined,
    waitsForVerifier: verifies && shape !== "lead",
    stricter,
    edited(present, hasForks) {
      const tool = present.tools.refund as Tool;
      // Its forks go ahead under that key, and cannot know that their parent has left it.
      const keepsKey = hasForks && tool.key === OF_CONTEXT;
      const changed = hasTemplates && !keepsKey && chance(0.8) ? { ...tool, key: pick(templates) } : stricter(tool);
      return { ...present, tools: { refund: changed } };
    },
  };
}
