// pi-durable on SQLite, with one conversation a run. It does not sync its commits, and has no option to.
import { BACKGROUND_CONTEXT } from "@earendil-works/chord/context";
import { openAICompletionsApi } from "@earendil-works/pi-ai/api/openai-completions.lazy";
import { createModels, createProvider } from "@earendil-works/pi-ai/models";
import { AssistantEntry, createRegistry, defineExtension, defineTool, Harness } from "@earendil-works/pi-durable";
import { openNodeSqliteStorage } from "@earendil-works/pi-durable/storage/sqlite/node";
import { num, obj, str } from "@earendil-works/pi-schema";
import { fetchPage } from "../plain-client.mjs";

const MODEL = { provider: "scripted", modelId: "any" };

function modelsAt(baseUrl) {
  const names = { id: MODEL.modelId, name: MODEL.modelId, provider: MODEL.provider };
  const limits = { contextWindow: 100_000_000, maxTokens: 4096, reasoning: false, input: ["text"] };
  const free = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const provider = createProvider({
    id: MODEL.provider,
    api: openAICompletionsApi(),
    auth: { apiKey: { name: "none", resolve: async () => ({ auth: { apiKey: "none" } }) } },
    models: [{ ...names, ...limits, api: "openai-completions", baseUrl, cost: free }],
  });
  const models = createModels();
  models.setProvider(provider);
  return models;
}

function registryOfTools() {
  const fetching = defineTool({
    name: "fetch_page",
    description: "Fetches a page.",
    parameters: obj({ page: num(), reason: str() }),
    execute: async (args) => ({ output: [{ type: "text", text: await fetchPage(args) }] }),
  });
  const registry = createRegistry();
  registry.install(defineExtension({ name: "loop", tools: [fetching] }));
  return registry;
}

export async function open({ data, model: { baseUrl } }) {
  const storage = await openNodeSqliteStorage(`${data}/pi.db`);
  const parts = { models: modelsAt(baseUrl), registry: registryOfTools() };
  const harness = await Harness.open(storage, parts, BACKGROUND_CONTEXT);
  harness.resume();
  return async (requestId, content) => {
    const terms = { ownership: { kind: "ownerless" }, agent: { model: MODEL } };
    const conversation = await harness.createConversation(terms, BACKGROUND_CONTEXT);
    const submitted = await conversation.submit({ type: "input", content, requestId }, BACKGROUND_CONTEXT);
    const { answer } = await submitted.wait(BACKGROUND_CONTEXT);
    const entry = await conversation.commit((reading) => reading.entry(AssistantEntry, answer), BACKGROUND_CONTEXT);
    return entry.model[0].content.map(({ text }) => text).join("");
  };
}
