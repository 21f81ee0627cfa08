import { z } from "zod";
import type { KnowledgeService } from "../../../packages/sdk/knowledge.ts";
import {
  InstructionList,
  Memory,
  MemoryBatch,
  MemoryPage,
  MemoryQuery,
  NewMemory,
  PlaybookList,
  Removal,
  ScriptList,
  Tally,
} from "../../../schemas/knowledge.ts";
import { Name } from "../../../schemas/names.ts";
import { Playbook } from "../../../schemas/playbook.ts";
import { type Api, body, json, route } from "../api.ts";

const byName = { params: z.object({ name: z.string() }) };
const byId = { params: z.object({ id: z.string() }) };
const changed = { 200: json(Tally, "The change is durable.") };
const removed = { 200: json(Removal, "How many were removed.") };

const listPlaybooks = route("get", "/v1/playbooks", "listPlaybooks", {
  summary: "List the playbooks.",
  responses: { 200: json(PlaybookList, "The playbooks, by name.") },
});

const putPlaybook = route("post", "/v1/playbooks", "putPlaybook", {
  summary: "Add a playbook, or replace the one of that name.",
  request: { body: body(Playbook) },
  responses: changed,
});

const getPlaybook = route("get", "/v1/playbooks/{name}", "getPlaybook", {
  summary: "Read a playbook.",
  request: byName,
  responses: { 200: json(Playbook, "The playbook, in the form that adds it.") },
});

const removePlaybook = route("delete", "/v1/playbooks/{name}", "removePlaybook", {
  summary: "Remove a playbook. Its memories stay.",
  request: byName,
  responses: removed,
});

const searchInstructions = route("get", "/v1/instructions", "searchInstructions", {
  summary: "Find steps, in all playbooks.",
  request: { query: z.object({ query: z.string() }) },
  responses: { 200: json(InstructionList, "The best matches first.") },
});

const listMemories = route("get", "/v1/memories", "listMemories", {
  summary: "List memories, newest first, or with `query` search them.",
  request: { query: MemoryQuery },
  responses: { 200: json(MemoryPage, "One page. Pass its `next` as `cursor` for the following one.") },
});

const putMemories = route("post", "/v1/memories", "putMemories", {
  summary: "Add one memory or many, all or none. One with the same playbook, step, tldr and owner is replaced.",
  request: {
    query: z.object({ replace: z.enum(["true", "false"]).optional().describe("With `false`, to replace one is 409.") }),
    body: body(z.union([NewMemory, MemoryBatch])),
  },
  responses: changed,
});

const removeMemories = route("delete", "/v1/memories", "removeMemories", {
  summary: "Remove the memories of a playbook, or of one of its steps.",
  // Strict, since a misspelt `step` would remove those of every step.
  request: { query: z.strictObject({ playbook: Name, step: Name.optional() }) },
  responses: removed,
});

const getMemory = route("get", "/v1/memories/{id}", "getMemory", {
  summary: "Read a memory.",
  request: byId,
  responses: { 200: json(Memory, "The memory.") },
});

const removeMemory = route("delete", "/v1/memories/{id}", "removeMemory", {
  summary: "Remove a memory.",
  request: byId,
  responses: removed,
});

const listScripts = route("get", "/v1/scripts", "listScripts", {
  summary: "List the scripts that agents have saved.",
  responses: { 200: json(ScriptList, "The scripts, with their text.") },
});

const removeScript = route("delete", "/v1/scripts/{team}/{role}/{name}", "removeScript", {
  summary: "Take a saved script away from its role: in every context, or with `run` the one that it saved.",
  request: {
    params: z.object({ team: z.string(), role: z.string(), name: z.string() }),
    // Strict, since a misspelt `run` would remove those of every context.
    query: z.strictObject({ run: z.string().optional() }),
  },
  responses: removed,
});

export function addPlaybookRoutes(api: Api, { knowledge }: { readonly knowledge: KnowledgeService }): void {
  api.openapi(listPlaybooks, async (c) => c.json({ playbooks: await knowledge.listPlaybooks() }, 200));
  api.openapi(putPlaybook, async (c) => c.json(await knowledge.putPlaybook(c.req.valid("json")), 200));
  api.openapi(getPlaybook, async (c) => c.json(await knowledge.playbook(c.req.valid("param").name), 200));
  api.openapi(removePlaybook, async (c) => c.json(await knowledge.removePlaybook(c.req.valid("param").name), 200));
  api.openapi(searchInstructions, async (c) =>
    c.json({ instructions: await knowledge.searchInstructions(c.req.valid("query").query) }, 200),
  );

  api.openapi(listMemories, async (c) => c.json(await knowledge.listMemories(c.req.valid("query")), 200));
  api.openapi(putMemories, async (c) => {
    const given = c.req.valid("json");
    const memories = "memories" in given ? given.memories : [given];
    const mayReplace = c.req.valid("query").replace !== "false";
    return c.json(await knowledge.putMemories(memories, { mayReplace }), 200);
  });
  api.openapi(removeMemories, async (c) => {
    const { playbook, step } = c.req.valid("query");
    return c.json(await knowledge.removeMemories(playbook, step), 200);
  });
  api.openapi(getMemory, async (c) => c.json(await knowledge.memory(c.req.valid("param").id), 200));
  api.openapi(removeMemory, async (c) => c.json(await knowledge.removeMemory(c.req.valid("param").id), 200));

  api.openapi(listScripts, async (c) => c.json({ scripts: await knowledge.listScripts() }, 200));
  api.openapi(removeScript, async (c) => {
    const { team, role, name } = c.req.valid("param");
    return c.json(await knowledge.removeScript(team, role, name, c.req.valid("query").run), 200);
  });
}
