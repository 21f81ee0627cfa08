import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import type { LibraryService } from "../../../packages/sdk/library/index.ts";
import {
  Changes,
  InstructionList,
  Memory,
  MemoryBatch,
  MemoryPage,
  MemoryQuery,
  NewMemory,
  PlaybookList,
  Removal,
  ScriptList,
} from "../../../schemas/library.ts";
import { Name } from "../../../schemas/names.ts";
import { Playbook } from "../../../schemas/playbook.ts";
import { type Api, body, FAILURES, json } from "../api.ts";

const byName = { params: z.object({ name: z.string() }) };
const byId = { params: z.object({ id: z.string() }) };
const changed = { 200: json(Changes, "The change is durable."), ...FAILURES };
const removed = { 200: json(Removal, "How many were removed."), ...FAILURES };

const listPlaybooks = createRoute({
  method: "get",
  path: "/v1/playbooks",
  operationId: "listPlaybooks",
  summary: "List the playbooks.",
  responses: { 200: json(PlaybookList, "The playbooks, by name."), ...FAILURES },
});

const putPlaybook = createRoute({
  method: "post",
  path: "/v1/playbooks",
  operationId: "putPlaybook",
  summary: "Add a playbook, or replace the one of that name.",
  request: { body: body(Playbook) },
  responses: changed,
});

const getPlaybook = createRoute({
  method: "get",
  path: "/v1/playbooks/{name}",
  operationId: "getPlaybook",
  summary: "Read a playbook.",
  request: byName,
  responses: { 200: json(Playbook, "The playbook, in the form that adds it."), ...FAILURES },
});

const removePlaybook = createRoute({
  method: "delete",
  path: "/v1/playbooks/{name}",
  operationId: "removePlaybook",
  summary: "Remove a playbook. Its memories stay.",
  request: byName,
  responses: removed,
});

const searchInstructions = createRoute({
  method: "get",
  path: "/v1/instructions",
  operationId: "searchInstructions",
  summary: "Find steps, in all playbooks.",
  request: { query: z.object({ query: z.string() }) },
  responses: { 200: json(InstructionList, "The best matches first."), ...FAILURES },
});

const listMemories = createRoute({
  method: "get",
  path: "/v1/memories",
  operationId: "listMemories",
  summary: "List memories, newest first, or with `query` search them.",
  request: { query: MemoryQuery },
  responses: { 200: json(MemoryPage, "One page. Pass its `next` as `cursor` for the following one."), ...FAILURES },
});

const putMemories = createRoute({
  method: "post",
  path: "/v1/memories",
  operationId: "putMemories",
  summary: "Add one memory or many, all or none. One with the same playbook, step and tldr is replaced.",
  request: { body: body(z.union([NewMemory, MemoryBatch])) },
  responses: changed,
});

const removeMemories = createRoute({
  method: "delete",
  path: "/v1/memories",
  operationId: "removeMemories",
  summary: "Remove the memories of a playbook, or of one of its steps.",
  // Strict, since a misspelt `step` would remove those of every step.
  request: { query: z.strictObject({ playbook: Name, step: Name.optional() }) },
  responses: removed,
});

const getMemory = createRoute({
  method: "get",
  path: "/v1/memories/{id}",
  operationId: "getMemory",
  summary: "Read a memory.",
  request: byId,
  responses: { 200: json(Memory, "The memory."), ...FAILURES },
});

const removeMemory = createRoute({
  method: "delete",
  path: "/v1/memories/{id}",
  operationId: "removeMemory",
  summary: "Remove a memory.",
  request: byId,
  responses: removed,
});

const listScripts = createRoute({
  method: "get",
  path: "/v1/scripts",
  operationId: "listScripts",
  summary: "List the scripts that agents have saved.",
  responses: { 200: json(ScriptList, "The scripts, with their text."), ...FAILURES },
});

const removeScript = createRoute({
  method: "delete",
  path: "/v1/scripts/{team}/{role}/{name}",
  operationId: "removeScript",
  summary: "Take a saved script away from its role.",
  request: { params: z.object({ team: z.string(), role: z.string(), name: z.string() }) },
  responses: removed,
});

export function addPlaybookRoutes(api: Api, { library }: { readonly library: LibraryService }): void {
  api.openapi(listPlaybooks, async (c) => c.json({ playbooks: await library.listPlaybooks() }, 200));
  api.openapi(putPlaybook, async (c) => c.json(await library.putPlaybook(c.req.valid("json")), 200));
  api.openapi(getPlaybook, async (c) => c.json(await library.playbook(c.req.valid("param").name), 200));
  api.openapi(removePlaybook, async (c) => c.json(await library.removePlaybook(c.req.valid("param").name), 200));
  api.openapi(searchInstructions, async (c) =>
    c.json({ instructions: await library.searchInstructions(c.req.valid("query").query) }, 200),
  );

  api.openapi(listMemories, async (c) => c.json(await library.listMemories(c.req.valid("query")), 200));
  api.openapi(putMemories, async (c) => {
    const given = c.req.valid("json");
    return c.json(await library.putMemories("memories" in given ? given.memories : [given]), 200);
  });
  api.openapi(removeMemories, async (c) => {
    const { playbook, step } = c.req.valid("query");
    return c.json(await library.removeMemories(playbook, step), 200);
  });
  api.openapi(getMemory, async (c) => c.json(await library.memory(c.req.valid("param").id), 200));
  api.openapi(removeMemory, async (c) => c.json(await library.removeMemory(c.req.valid("param").id), 200));

  api.openapi(listScripts, async (c) => c.json({ scripts: await library.listScripts() }, 200));
  api.openapi(removeScript, async (c) => {
    const { team, role, name } = c.req.valid("param");
    return c.json(await library.removeScript(team, role, name), 200);
  });
}
