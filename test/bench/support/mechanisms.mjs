// The ways of doing one job. Each gives the scripted replies of its coordinating model, if it has one, and how it runs.
import { z } from "zod";
import { defineTeam, defineTool, openArtel } from "../../../dist/packages/sdk/index.js";
import { callsReply, textReply } from "./chat-server.mjs";
import { wavesOf } from "./coordination-job.mjs";

const LOOKUP = ["look_up", { topic: "the next source" }];
const stepOf = ({ role, needs }) => ({ id: role, role, task: `Do the part of the ${role}.`, needs });
const finalOutput = ({ stages }) => textReply(stages.at(-1).output);

export const stageReplies = (job, { output }) => [
  ...Array.from({ length: job.lookups }, () => callsReply([LOOKUP])),
  textReply(output),
];

const onArtel = (entry) => async (job, server, data) => {
  const look_up = defineTool({
    description: "Looks up a source.",
    parameters: z.object({ topic: z.string() }),
    effect: "none",
    run: () => job.source,
  });
  const stages = job.stages.map(({ role, instructions }) => [
    role,
    { model: `scripted/${role}`, instructions, tools: ["look_up"] },
  ]);
  const { coordinator, ...rest } = entry(job);
  const roles = { ...Object.fromEntries(stages), coordinator: { model: "scripted/coordinator", ...coordinator } };
  const artel = await openArtel({
    data,
    teams: [defineTeam({ name: "job", ...server.team, roles, tools: { look_up }, ...rest })],
  });
  const { output } = await artel.run({ team: "job", request: job.request });
  await artel.close();
  return output;
};

const withLead = onArtel(({ stages }) => ({
  lead: "coordinator",
  coordinator: { delegates: stages.map(({ role }) => role) },
}));

/** A baseline that Artel does not offer: all say everything in one transcript, and speak in a fixed order. */
async function sharedChat(job, { baseUrl }) {
  const parameters = { type: "object", properties: { topic: { type: "string" } }, required: ["topic"] };
  const tools = [{ type: "function", function: { name: "look_up", description: "Looks up a source.", parameters } }];
  const transcript = [{ role: "user", content: job.request }];
  for (const { role, instructions } of job.stages) {
    do {
      const body = JSON.stringify({
        model: role,
        tools,
        messages: [{ role: "system", content: instructions }, ...transcript],
      });
      const { message } = (await (await fetch(`${baseUrl}/chat/completions`, { method: "POST", body })).json())
        .choices[0];
      transcript.push(
        message,
        ...(message.tool_calls ?? []).map(({ id }) => ({ role: "tool", tool_call_id: id, content: job.source })),
      );
    } while (transcript.at(-1).role === "tool");
  }
  return transcript.at(-1).content;
}

export const MECHANISMS = {
  "a single agent": {
    // It writes each stage's output along with its first call of the next.
    replies: (job) => [
      ...job.stages.flatMap((_, stage) =>
        Array.from({ length: job.lookups }, (_, call) =>
          callsReply([LOOKUP], call === 0 ? job.stages[stage - 1]?.output : null),
        ),
      ),
      finalOutput(job),
    ],
    run: onArtel(({ stages }) => ({
      lead: "coordinator",
      coordinator: { instructions: stages.map(({ instructions }) => instructions).join("\n"), tools: ["look_up"] },
    })),
  },
  "a shared chat": { replies: () => [], run: sharedChat },
  "`delegate`, written out": {
    // Without `needs` a child sees only its task, so the lead writes out again what the child builds on.
    replies(job) {
      const taskOf = (stage) =>
        [
          stepOf(stage).task,
          ...job.stages.filter(({ role }) => stage.needs.includes(role)).map(({ output }) => output),
        ].join("\n");
      return [
        ...wavesOf(job).map((wave) =>
          callsReply(wave.map((stage) => ["delegate", { role: stage.role, task: taskOf(stage) }])),
        ),
        finalOutput(job),
      ];
    },
    run: withLead,
  },
  "`delegate`, by reference": {
    // A child's id is the name of its role, where that is free.
    replies: (job) => [
      ...wavesOf(job).map((wave) =>
        callsReply(wave.map(stepOf).map(({ role, task, needs }) => ["delegate", { role, task, needs }])),
      ),
      callsReply([["finish", { result: { $from: job.stages.at(-1).role } }]]),
    ],
    run: withLead,
  },
  "`plan`, in waves": {
    replies: (job) => [
      callsReply([["plan", { mode: "wave", steps: job.stages.map(stepOf) }]]),
      ...wavesOf(job)
        .slice(1)
        .map(() => callsReply([["continue_plan", { action: "continue" }]])),
      finalOutput(job),
    ],
    run: withLead,
  },
  "`plan`, in full": {
    replies: (job) => [callsReply([["plan", { steps: job.stages.map(stepOf) }]]), finalOutput(job)],
    run: withLead,
  },
  "a fixed plan": { replies: () => [], run: onArtel(({ stages }) => ({ plan: stages.map(stepOf) })) },
};
