// Four jobs for the billing service, on a fake clock. `library` is Artel's exports and those of `artel/testing`.
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { startBillingService } from "./billing-service.mjs";

const MINUTE_MS = 60_000;
const FIRST_TOKEN_MS = 50;
export const MODELS = { Claude: "claude/claude-sonnet-5-6", GPT: "gpt/gpt-6.2-sol" };

export const prose = (tokens, word) =>
  Array.from({ length: Math.round(tokens / 5) }, (_, n) =>
    `${word} ${n} says what to do.`.padEnd(20).slice(0, 20),
  ).join("");

const hasRole = (text, name) => text.includes(`You are the ${name}.`);
const role = (name, rest = {}) => ({ instructions: `You are the ${name}. ${prose(1500, name)}`, ...rest });
const reading =
  (count) =>
  ({ turn }) =>
    turn < count ? { calls: [["look", { at: turn }]] } : { text: prose(200, "done") };

/** Each gives a team, its script, and what the user then does. */
export const JOBS = {
  "a fan-out": () => ({
    team: {
      plan: [
        { id: "study", role: "scout" },
        { id: "check", role: "checker", needs: ["study"], each: Array.from({ length: 40 }, (_, n) => `item ${n}`) },
      ],
      roles: { scout: { instructions: "You are the scout." }, checker: role("checker") },
    },
    script: ({ text }) => ({ text: hasRole(text, "scout") ? prose(25_000, "rule") : "Fine." }),
  }),

  "a coding run with two reworks and ten-minute tests"({ pass, defineTool }) {
    let tries = 0;
    const test = defineTool({
      description: "Runs the tests.",
      parameters: z.object({}),
      effect: "none",
      timeout: "1h",
      async run() {
        await pass(10 * MINUTE_MS);
        if (++tries < 3) throw new Error(`Try ${tries} failed. ${prose(300, "trace")}`);
        return "All pass.";
      },
    });
    const plan = [
      { id: "code", role: "coder" },
      { id: "test", tool: "test", reviews: ["code"] },
    ];
    return {
      team: { plan, result: "code", roles: { coder: role("coder", { tools: ["look"] }) }, tools: { test } },
      script: ({ turn }) => ([10, 14, 18].includes(turn) ? { text: "Done." } : { calls: [["look", { at: turn }]] }),
    };
  },

  "a lead with eight children"({ pass }) {
    const steps = Array.from({ length: 8 }, (_, n) => ({ id: `s${n}`, role: "helper", task: `Do part ${n}.` }));
    return {
      request: prose(8000, "wish"),
      team: {
        lead: "lead",
        roles: { lead: role("lead", { delegates: ["helper"] }), helper: role("helper", { tools: ["look"] }) },
      },
      async script(call) {
        if (hasRole(call.text, "lead")) return call.turn === 0 ? { calls: [["plan", { steps }]] } : { text: "Done." };
        if (call.turn > 0 && call.text.includes("Do part 7.")) await pass(2 * MINUTE_MS);
        return reading(4)(call);
      },
    };
  },

  "a chat with pauses": ({ pass }) => ({
    team: { lead: "clerk", roles: { clerk: role("clerk", { tools: ["look"] }) } },
    script: () => ({ text: prose(250, "reply") }),
    async afterwards(artel) {
      for (let message = 1; message <= 20; message++) {
        await pass([0.5, 1, 8, 0.5, 25][message % 5] * MINUTE_MS);
        await artel.say("r1", prose(40, `ask${message}`));
      }
    },
  }),
};

export async function billOf(library, name, model, folder) {
  const { defineTeam, defineTool, openArtel, fakeClock } = library;
  const clock = fakeClock();
  /** In steps, so that a refresh which falls due is sent at its time. */
  async function pass(ms) {
    for (let left = ms; left > 0; left -= 10_000) {
      const sent = service.calls.length;
      clock.advance(10_000);
      await sleep(3);
      if (service.calls.length > sent) await sleep(FIRST_TOKEN_MS);
    }
  }
  const job = JOBS[name]({ pass, defineTool });
  const service = await startBillingService(clock.now, (call) => sleep(FIRST_TOKEN_MS).then(() => job.script(call)));
  let looks = 0;
  const look = defineTool({
    description: "Reads a file.",
    parameters: z.object({ at: z.number() }),
    effect: "none",
    run: () => prose(2000, `file${looks++}`),
  });
  const prices = { [model]: { input: 2, output: 10, cachedInput: 0.1, cacheWrite: 2.5 } };
  const tools = { look, ...job.team.tools };
  const team = defineTeam({ name: "job", model, providers: service.providers, prices, ...job.team, tools });
  const artel = await openArtel({ data: `${folder}/data`, teams: [team], clock });
  try {
    await artel.run({ team: "job", id: "r1", request: job.request ?? "Do the job.", workspace: folder });
    await job.afterwards?.(artel);
    const { status, error, usage } = await artel.show("r1");
    if (status !== "completed") throw new Error(error?.message);
    return { bill: service.bill(), least: service.least(), calls: service.calls, usage };
  } finally {
    await artel.close();
    service.close();
  }
}
