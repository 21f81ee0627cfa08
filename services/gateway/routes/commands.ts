import { randomUUID } from "node:crypto";
import { z } from "zod";
import { Accepted, ResumeRequest, ReworkRequest } from "../../../schemas/api.ts";
import { Reply } from "../../../schemas/question.ts";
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
  api.openapi(reply, async (c) => {
    const { id: run, question } = c.req.valid("param");
    await runs.submit({ type: "reply", id: randomUUID(), run, question, reply: c.req.valid("json") });
    return c.json({ id: run }, 202);
  });

  api.openapi(cancel, async (c) => {
    const { id: run } = c.req.valid("param");
    await runs.submit({ type: "cancel", id: randomUUID(), run });
    return c.json({ id: run }, 202);
  });

  api.openapi(resume, async (c) => {
    const [{ id: run }, { team: name }] = [c.req.valid("param"), c.req.valid("json")];
    const team = name === undefined ? undefined : await teams.named(name);
    await runs.submit({ type: "resume", id: randomUUID(), run, ...(team && { team }) });
    return c.json({ id: run }, 202);
  });

  api.openapi(rework, async (c) => {
    const { id: run } = c.req.valid("param");
    await runs.submit({ type: "rework", id: randomUUID(), run, ...c.req.valid("json") });
    return c.json({ id: run }, 202);
  });
}
