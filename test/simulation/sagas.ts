import { checkTeam } from "../../packages/core/index.ts";
import type { Step } from "../../schemas/step.ts";
import type { Team } from "../../schemas/team.ts";
import type { Dice } from "./dice.ts";
import { MODELS, ROLES, someTeam, validTeam } from "./teams.ts";

export const NAMES = ["parcel", "signature"];
const LENGTHS = ["5s", "90s", "3d"];
/** The tools whose calls can be taken back. `seat` has a template for its key. */
export const BOOKINGS = ["hold", "book", "seat"];
export const UNDOINGS = ["release", "unbook"];
const MOST_LEVELS = 2;

export const isOfSaga = (tool: string): boolean => BOOKINGS.includes(tool) || UNDOINGS.includes(tool);

function someTools({ chance, below }: Dice): Team["tools"] {
  const tool = (effect: string, names: string[], rest = {}) => ({
    command: ["tool"],
    network: true,
    effect,
    parameters: { type: "object", properties: Object.fromEntries(names.map((name) => [name, {}])) },
    ...(effect === "idempotent" && { retries: below(3) }),
    ...(chance(0.1) && { approval: chance(0.5) || { expires: "90s" } }),
    ...rest,
  });
  const tools = {
    hold: tool("idempotent", ["what"]),
    book: tool("once", ["what"]),
    seat: tool("idempotent", ["what"], { key: "seat-{what}" }),
    release: tool("idempotent", ["args", "result"]),
    unbook: tool("once", ["args", "result"]),
  };
  return validTeam({ name: "tools", model: MODELS[0], tools, plan: [{ id: "s", tool: "book" }] }).tools;
}

export function someWait({ pick }: Dice): Pick<Step, "wait"> {
  const timeout = pick(LENGTHS);
  return { wait: pick([timeout, { for: pick(NAMES) }, { for: pick(NAMES), timeout }, { for: pick(NAMES), timeout }]) };
}

export const someBooking = ({ pick }: Dice, tools = ["hold", "book"]) => ({
  tool: pick(tools),
  compensate: pick(UNDOINGS),
});

/** Mostly a chain, so that calls stand when a later step fails or sends an earlier one back. */
function someChain({ below, chance, pick }: Dice): Step[] {
  const ids = Array.from({ length: 2 + below(4) }, (_, index) => `s${index}`);
  return ids.map((id, index) => {
    const earlier = ids.slice(0, index);
    const needs = earlier.filter((_, other) => chance(other === index - 1 ? 0.8 : 0.2));
    if (index === 0) return { id, role: pick(ROLES) };
    if (index > 1 && chance(0.25)) {
      const judge = pick([{ role: pick(ROLES) }, { tool: "look" }, { ask: "Is it good?" }]);
      return { id, ...judge, needs, reviews: [pick(earlier)] };
    }
    const each = chance(0.25) && pick([["a", "b"], { $from: "s0", path: "/list" }, { $from: "s0", path: "/list" }]);
    const when = chance(0.25) && { $from: "s0", path: "/flag" };
    return { id, role: pick(ROLES), needs, ...(each && { each }), ...(when && { when }) };
  });
}

/** Turns some of a team's steps into waits, bookings and child teams, which it adds to `teams`. */
function lengthen(dice: Dice, teams: Record<string, Team>, level: number, isSmooth: boolean): Team {
  const { below, chance, pick } = dice;
  const base = someTeam(below(2 ** 30));
  const convert = (step: Step, index: number): Step => {
    if (step.reviews?.length || chance(index === 0 ? 0.7 : 0.15)) return step;
    const { role, tool, args, ask, baseline, ...rest } = step;
    const [need] = step.needs ?? [];
    if (chance(0.3)) return { ...rest, ...someWait(dice) };
    if (level < MOST_LEVELS && chance(0.4 / (level + 1))) {
      const child = lengthen(dice, teams, level + 1, isSmooth);
      const name = `child${Object.keys(teams).length}`;
      teams[name] = { ...child, name };
      return { ...rest, team: name, task: "Help.", ...(need && chance(0.5) && { input: { of: { $from: need } } }) };
    }
    // A template takes equal calls for one, so no other step may have its key.
    if (level === 0 && !step.each && chance(0.3))
      return { ...rest, ...someBooking(dice, ["seat"]), args: { what: step.id } };
    const what = step.each ? { $item: "" } : need && chance(0.3) ? { $from: need } : pick(["a", "b"]);
    return { ...rest, ...someBooking(dice), args: { what } };
  };
  const plan = base.plan && (chance(0.6) ? someChain(dice) : base.plan).map(convert);
  const roles = Object.entries(base.roles).map(([name, role]) => {
    const plansSagas = name === base.lead || chance(0.3);
    const tools = [...role.tools, "hold", "book", ...UNDOINGS];
    const eased = isSmooth && { input: undefined, playbook: undefined, deadline: undefined };
    return [name, { ...role, ...eased, ...(plansSagas && { tools, delegates: [pick(ROLES)], turns: role.turns + 3 }) }];
  });
  return {
    ...base,
    plan,
    roles: Object.fromEntries(roles),
    tools: { ...base.tools, ...someTools(dice) },
    limits: {
      ...base.limits,
      tasks: base.limits.tasks + (isSmooth ? 30 : 8),
      ...(level > 0 && { reserve: undefined }),
    },
  };
}

/** A team that waits, calls on other teams, and takes its calls back. */
export function someSaga(dice: Dice, isSmooth: boolean): Team {
  for (;;) {
    const teams: Record<string, Team> = {};
    const team = lengthen(dice, teams, 0, isSmooth);
    const whole = JSON.parse(JSON.stringify(Object.keys(teams).length > 0 ? { ...team, teams } : team));
    const all = [whole, ...Object.values(teams).map((child) => ({ ...child, teams }))];
    if (all.every((each) => checkTeam(each).length === 0)) return whole;
  }
}

/** Its waits and compensations are others, and its plan may have one more step. */
export function editedSaga(team: Team, dice: Dice): Team {
  const { chance, pick } = dice;
  const edit = (step: Step): Step => {
    if (step.wait && chance(0.3)) return { ...step, ...someWait(dice) };
    return step.compensate && chance(0.3) ? { ...step, compensate: pick(UNDOINGS) } : step;
  };
  const plan = team.plan?.map(edit);
  if (plan && chance(0.2)) plan.push({ id: `s${plan.length + 10}`, ...someBooking(dice), needs: ["s0"] });
  return { ...team, plan, limits: { ...team.limits, tasks: team.limits.tasks + 4 } };
}
