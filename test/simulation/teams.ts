import fc from "fast-check";
import { checkTeam, resolveTeam } from "../../packages/core/index.ts";
import type { Team } from "../../schemas/team.ts";
import { TeamFile } from "../../schemas/team-file.ts";

export const ROLES = ["ann", "bob", "cid"];
export const MODELS = ["openai/first", "openai/second", "anthropic/third"];
export const TOOLS = ["look", "put", "pay", "publish"];

const rarely = <Value>(arbitrary: fc.Arbitrary<Value>) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 4 }, { arbitrary, weight: 1 });

const role = fc.record({
  tools: fc.subarray([
    ...TOOLS,
    "read_file",
    "read_result",
    "ask_agent",
    "ask_user",
    "propose_fix",
    "save_script",
    "far.*",
  ]),
  delegates: fc.subarray(ROLES, { maxLength: 2 }),
  turns: fc.integer({ min: 2, max: 9 }),
  retries: fc.integer({ min: 0, max: 2 }),
  output: rarely(fc.constant({ type: "object", required: ["answer"] })),
  input: rarely(fc.constant({ type: "object" })),
  deadline: rarely(fc.constant("20s")),
  prepLimit: rarely(fc.constant(0.3)),
  workspace: rarely(fc.constantFrom("shared", "exclusive", "isolated")),
  approvePlans: rarely(fc.constant(true)),
  playbook: rarely(fc.constant("book")),
  contextTokens: rarely(fc.constant(2500)),
  maxOutputTokens: fc.constant(300),
  fallback: fc.constantFrom(undefined, undefined, [MODELS[1]], MODELS.slice(1)),
  patience: rarely(fc.constantFrom("0s", "30s", "10m")),
});

const stepsBack = fc.integer({ min: 0, max: 4 });

/** `links` say, for each earlier step, whether this one needs it (1), reviews it (2) or has nothing to do with it. */
const step = fc.record({
  work: fc.oneof(
    { arbitrary: fc.record({ role: fc.constantFrom(...ROLES) }), weight: 6 },
    { arbitrary: fc.record({ tool: fc.constantFrom(...TOOLS) }), weight: 3 },
    { arbitrary: fc.constant({ ask: "Is it good?" }), weight: 1 },
  ),
  links: fc.array(fc.constantFrom(0, 0, 1, 1, 2), { minLength: 6, maxLength: 6 }),
  /** A list of its own, or how far back the step is that gives one. */
  each: rarely(fc.oneof(fc.array(fc.constantFrom("a", "b"), { maxLength: 3 }), stepsBack, stepsBack, stepsBack)),
  when: rarely(fc.record({ back: stepsBack, equals: fc.constantFrom(undefined, true, false) })),
});

const plan = fc.array(step, { minLength: 1, maxLength: 6, size: "max" }).map((steps) =>
  steps.map(({ work, links, each, when }, index) => {
    const linked = (kind: number) => links.slice(0, index).flatMap((link, other) => (link === kind ? `s${other}` : []));
    const from = (back: number, path: string) => ({ $from: `s${index - 1 - (back % index)}`, path });
    // The result of a step with `each` is a list, which has no such parts.
    const hasParts = (back: number) => index > 0 && steps[index - 1 - (back % index)]?.each === undefined;
    const list = typeof each === "number" ? hasParts(each) && from(each, "/list") : each;
    return {
      id: `s${index}`,
      ...work,
      needs: linked(1),
      reviews: linked(2),
      ...(list && !("ask" in work) && { each: list }),
      ...(list && "tool" in work && work.tool === "put" && { args: { order: { $item: "" } } }),
      ...(when && hasParts(when.back) && { when: { ...from(when.back, "/flag"), equals: when.equals } }),
    };
  }),
);

/** A list that is found, worked through and reviewed. Random plans come to this too rarely. */
const reviewedList = fc
  .tuple(step, step, fc.constantFrom(...ROLES), fc.constantFrom(["s1"], ["s0", "s1"]))
  .filter(([finder, worker]) => !("ask" in finder.work || "ask" in worker.work))
  .map(([finder, worker, role, reviews]) => [
    { id: "s0", ...finder.work, each: undefined },
    { id: "s1", ...worker.work, each: { $from: "s0", path: "/list" } },
    { id: "s2", role, reviews, each: undefined },
  ]);

/** Lists that each take the results of the last, as they come or not, and are then reviewed. */
const chainedLists = fc
  .tuple(
    fc.array(fc.tuple(step, fc.constantFrom(undefined, true, true)), { minLength: 3, maxLength: 3 }),
    fc.subarray(["s0", "s1", "s2"], { minLength: 1 }),
  )
  .filter(([lists]) => lists.every(([{ work }]) => !("ask" in work)))
  .map(([lists, reviews]) => [
    ...lists.map(([{ work }, eager], index) => ({
      id: `s${index}`,
      ...work,
      ...(index === 0 ? { each: ["a", "b", "a"] } : { each: { $from: `s${index - 1}` }, eager }),
    })),
    { id: "s3", role: "bob", needs: ["s2"], reviews },
  ]);

/** Work that is checked and reviewed, and then worked on further. They come to this too rarely as well. */
const checkedWork = fc
  .tuple(step, step, step, fc.constantFrom("look", "put"), fc.boolean())
  .map(([judge, later, last, tool, baseline]) => [
    { id: "s0", role: "ann", each: undefined },
    { id: "s1", tool, reviews: ["s0"], baseline },
    { id: "s2", ...judge.work, needs: ["s1"], reviews: ["s0"] },
    { id: "s3", ...later.work, needs: [later.when ? "s1" : "s2"] },
    { id: "s4", ...last.work, needs: ["s3"] },
  ]);

/** Steps that queue behind a review of what they need, which may take it away. They are given one slot. */
const queuedWork = fc.constantFrom(...ROLES).map((role) => [
  { id: "s0", tool: "look", each: undefined },
  { id: "judge", role: "bob", reviews: ["s0"] },
  { id: "s2", role, needs: ["s0"] },
  { id: "s3", role, needs: ["s0"] },
]);

const command = (effect: string, approval: boolean | object = false) => ({
  command: ["tool"],
  effect,
  approval,
  network: effect === "once",
});

export function validTeam(file: unknown): Team {
  const team = resolveTeam(TeamFile.parse(file));
  const [problem] = checkTeam(team);
  if (problem) throw new Error(problem.message);
  return team;
}

/** Valid teams that use every feature, with limits small enough to be met. */
const teams = fc
  .record({
    roles: fc.record({ ann: role, bob: role, cid: role }),
    entry: fc.oneof(
      fc.constant({ lead: "ann" }),
      fc.record({ plan }),
      fc.record({ plan }),
      fc.record({ plan: reviewedList }),
      fc.record({ plan: chainedLists }),
      fc.record({ plan: checkedWork }),
      fc.record({ plan: queuedWork }),
    ),
    verify: rarely(fc.constantFrom(...ROLES)),
    retries: fc.integer({ min: 0, max: 2 }),
    reserve: fc.boolean(),
    network: fc.boolean(),
    commit: rarely(fc.constant(true)),
    limits: fc.record({
      depth: fc.integer({ min: 1, max: 2 }),
      children: fc.integer({ min: 1, max: 3 }),
      reworks: fc.integer({ min: 0, max: 2 }),
      tasks: fc.integer({ min: 7, max: 22 }),
      tokens: rarely(fc.integer({ min: 200, max: 3000 })),
    }),
  })
  .map(({ entry, retries, reserve, network, limits, ...rest }) => {
    const tools = {
      look: { ...command("none"), retries },
      put: { ...command("idempotent"), retries, network, parameters: { type: "object", properties: { order: {} } } },
      pay: command("once"),
      publish: command("once", retries > 0 ? { expires: "90s" } : true),
    };
    // A team whose own lists pass limits.tasks is not valid.
    const written = "plan" in entry ? entry.plan.flatMap(({ each }) => (Array.isArray(each) ? each : [])).length : 0;
    const file = {
      name: "simulated",
      model: MODELS[0],
      tools,
      ...(reserve && { notify: [{ topic: "news" }] }),
      mcp: { far: { command: ["server"] } },
      limits: {
        ...limits,
        ...("plan" in entry && entry.plan.some(({ id }) => id === "judge") && { children: 1, reworks: 2 }),
        tasks: limits.tasks + written,
        ...(reserve && limits.tokens && { tokens: 3 * limits.tokens, reserve }),
      },
      ...entry,
      ...rest,
    };
    return validTeam(file);
  });

export const someTeam = (seed: number): Team => fc.sample(fc.noBias(teams), { seed, numRuns: 1 })[0] as Team;

export const withSetup = (team: Team): Team => ({
  ...team,
  setup: "install",
  tools: { ...team.tools, install: { ...(team.tools.put as Team["tools"][string]), name: "install" } },
});

/** Its servers came with a repository. */
export const withOffer = (team: Team): Team => ({ ...team, mcpOffer: { question: "May it use the servers?" } });
