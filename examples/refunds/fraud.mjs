// Another department's team. It has its own model and instructions, and sees nothing of a return but the brief and its input.
import { defineTeam } from "artel";
import { z } from "zod";
import { scriptedAnalyst } from "./scripted.mjs";

export const fraud = defineTeam({
  name: "fraud",
  model: scriptedAnalyst,
  roles: {
    analyst: {
      instructions: "A return is suspect if its customer has made more than five before.",
      input: z.object({ item: z.string(), cents: z.int(), earlierReturns: z.int() }),
      output: z.object({ isSuspect: z.boolean(), reason: z.string() }),
    },
  },
  plan: [
    { id: "assess", role: "analyst", input: { $from: "$input" } },
    // A denial fails this team, and so the return.
    { id: "review", ask: "This return is suspect. May it go ahead?", when: { $from: "assess", path: "/isSuspect" } },
  ],
  result: "assess",
});
