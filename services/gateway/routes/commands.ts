import { randomUUID } from "node:crypto";
import type { Context } from "hono";
import { z } from "zod";
import { roundedInText, tooLong } from "../../../packages/core/toolset/long-integers.ts";
import { Accepted, ResumeRequest, ReworkRequest, SendRequest, TellRequest } from "../../../schemas/api.ts";
import { Reply } from "../../../schemas/question.ts";
import type { Unaddressed } from "../../../schemas/types.ts";
import { type Api, body, json, RunParams, route } from "../api.ts";
import type { Backend } from "../backend.ts";
import { badField } from "../failures.ts";
import { commandIdOf, KeyHeader } from "../idempotency.ts";

const responses = { 202: json(Accepted, "The command is durable.") };

const reply = route("post", "/v1/runs/{id}/questions/{question}", "replyToQuestion", {
  summary: "Answer, approve or deny an open question.",
  description:
    "`text` answers, and `approve` approves or denies. With `always`, an approval makes its tool repeatable for the " +
    "rest of the run.",
  request: { headers: KeyHeader, params: RunParams.extend({ question: z.string() }), body: body(Reply) },
  responses,
});

const cancel = route("post", "/v1/runs/{id}/cancel", "cancelRun", {
  summary: "Stop a run's agents, model calls and processes.",
  request: { headers: KeyHeader, params: RunParams },
  responses,
});

const resume = route("post", "/v1/runs/{id}/resume", "resumeRun", {
  summary: "Go on with a failed run or a fork, optionally with a team as its file now is.",
  description: "A cancelled run goes on only with `evenIfCancelled`.",
  request: { headers: KeyHeader, params: RunParams, body: { ...body(ResumeRequest), required: false } },
  responses,
});

const rework = route("post", "/v1/runs/{id}/rework", "reworkStep", {
  summary: "Send a step back, also after the run has ended.",
  request: { headers: KeyHeader, params: RunParams, body: body(ReworkRequest) },
  responses,
});

const tell = route("post", "/v1/runs/{id}/tell", "tellRun", {
  summary: "Amend the brief, or tell one task something. On a completed run it is a follow-up.",
  request: { headers: KeyHeader, params: RunParams, body: body(TellRequest) },
  responses,
});

const say = route("post", "/v1/runs/{id}/say", "sayToRun", {
  summary: "A message for the run's agent. Its reply comes in the summary's `messages`.",
  request: { headers: KeyHeader, params: RunParams, body: body(TellRequest) },
  responses,
});

const send = route("post", "/v1/runs/{id}/send", "sendToRun", {
  summary: "Give the steps that wait for a name their data. It is kept for those that have yet to begin.",
  request: { headers: KeyHeader, params: RunParams, body: body(SendRequest) },
  responses,
});

export function addCommandRoutes(api: Api, { teams, workspaces }: Backend): void {
  /** `asked` is the command as its sender wrote it. */
  const submit = (
    c: Context,
    id: string,
    header: KeyHeader,
    command: Unaddressed,
    asked: object = command,
  ): Promise<{ id: string }> =>
    c
      .get("permit")
      .submit({ ...command, id: commandIdOf(header, id, asked) ?? randomUUID(), run: id })
      .then(() => ({ id }));

  api.openapi(reply, async (c) => {
    const { id, question } = c.req.valid("param");
    return c.json(
      await submit(c, id, c.req.valid("header"), { type: "reply", question, reply: c.req.valid("json") }),
      202,
    );
  });
  api.openapi(cancel, async (c) =>
    c.json(await submit(c, c.req.valid("param").id, c.req.valid("header"), { type: "cancel" }), 202),
  );
  api.openapi(resume, async (c) => {
    const { id } = c.req.valid("param");
    const { team: name, ...terms } = c.req.valid("json");
    if (name !== undefined) await c.get("permit").demandTeam(id, name);
    const change = name === undefined ? {} : { team: await teams.named(name) };
    if (change.team) await workspaces.checkTeam(id, change.team);
    return c.json(
      await submit(
        c,
        id,
        c.req.valid("header"),
        { type: "resume", ...terms, ...change },
        { type: "resume", ...terms, name },
      ),
      202,
    );
  });
  api.openapi(tell, async (c) => {
    const { id } = c.req.valid("param");
    return c.json(await submit(c, id, c.req.valid("header"), { type: "tell", ...c.req.valid("json") }), 202);
  });

  api.openapi(say, async (c) => {
    const { id } = c.req.valid("param");
    return c.json(await submit(c, id, c.req.valid("header"), { type: "say", ...c.req.valid("json") }), 202);
  });

  api.openapi(send, async (c) => {
    const { id } = c.req.valid("param");
    const rounded = roundedInText(await c.req.text());
    if (rounded !== undefined) throw badField("data", tooLong(rounded), "Give it as a string.");
    return c.json(await submit(c, id, c.req.valid("header"), { type: "send", ...c.req.valid("json") }), 202);
  });

  api.openapi(rework, async (c) => {
    const { id } = c.req.valid("param");
    return c.json(await submit(c, id, c.req.valid("header"), { type: "rework", ...c.req.valid("json") }), 202);
  });
}
