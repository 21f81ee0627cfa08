// A graph of two nodes over plain messages, checkpointed before each next step. Its saver does not sync every commit.
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { askModel, fetchPage, toolMessage } from "../plain-client.mjs";

export function open({ data, model: { baseUrl }, isRestart }) {
  const graph = new StateGraph(
    Annotation.Root({ messages: Annotation({ reducer: (sofar, added) => [...sofar, ...added], default: () => [] }) }),
  )
    .addNode("model", async ({ messages }) => ({ messages: [await askModel(baseUrl, messages)] }))
    .addNode("tool", async ({ messages }) => ({ messages: [toolMessage(messages.at(-1), await fetchPage())] }))
    .addEdge(START, "model")
    .addEdge("tool", "model")
    .addConditionalEdges("model", ({ messages }) => (messages.at(-1).tool_calls ? "tool" : END))
    .compile({ checkpointer: SqliteSaver.fromConnString(`${data}/graph.db`) });
  const invoke = (id, input) =>
    graph.invoke(input, { configurable: { thread_id: id }, durability: "sync", recursionLimit: 100_000 });
  if (isRestart) void invoke("crash", null);
  return async (id, content) => (await invoke(id, { messages: [{ role: "user", content }] })).messages.at(-1).content;
}
