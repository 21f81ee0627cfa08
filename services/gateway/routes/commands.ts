import { randomUUID } from "node:crypto";
import { z } from "zod";
import { Accepted, ResumeRequest, ReworkRequest } from "../../../schemas/api.ts";
import { Reply } from "../../../schemas/question.ts";
import type { Unaddressed } from "../../../schemas/types.ts";
import { type Api, body, json, RunParams, route } from "../api.ts";
import type { Backend } from "../backend.ts";

const responses = { 202: json(Accepted, "The command is durable.") };

const reply = route("post", "/v1/runs/{id}/questions/{question}", "replyToQuestion", {
  summary: "Answer, approve or deny an open question.",
  request: { params: RunParams.extend({ question: z.string() }), body: body(Reply) },
  responses,
});

const cancel = route("post", "/v1/runs/{id}/cancel", "cancelRun", {
  summary: "Stop a run's agents, model calls and processes.",
  request: { params: RunParams },
  responses,
});

const resume = route("post", "/v1/runs/{id}/resume", "resumeRun", {
  summary: "Go on with a failed run or a fork, optionally with a team as its file now is.",
  request: { params: RunParams, body: { ...body(ResumeRequest), required: false } },
  responses,
});

const rework = route("post", "/v1/runs/{id}/rework", "reworkStep", {
  summary: "Send a step back, also after the run has ended.",
  request: { params: RunParams, body: body(ReworkRequest) },
  responses,
});

export function addCommandRoutes(api: Api, { runs, teams }: Backend): void {
  const submit = ({ id }: { readonly id: string }, command: Unaddressed): Promise<{ id: string }> =>
    runs.submit({ ...command, id: randomUUID(), run: id }).then(() => ({ id }));

  api.openapi(reply, async (c) => {
    const params = c.req.valid("param");
    return c.json(await submit(params, { type: "reply", question: params.question, reply: c.req.valid("json") }), 202);
  });
  api.openapi(cancel, async (c) => c.json(await submit(c.req.valid("param"), { type: "cancel" }), 202));
  api.openapi(resume, async (c) => {
    const { team: name } = c.req.valid("json");
    const change = name === undefined ? {} : { team: await teams.named(name) };
    return c.json(await submit(c.req.valid("param"), { type: "resume", ...change }), 202);
  });
  api.openapi(rework, async (c) =>
    c.json(await submit(c.req.valid("param"), { type: "rework", ...c.req.valid("json") }), 202),
  );
}
