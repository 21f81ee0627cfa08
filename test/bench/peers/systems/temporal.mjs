import { fileURLToPath } from "node:url";
import { Client, Connection } from "@temporalio/client";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { askModel, fetchPage } from "../plain-client.mjs";

export async function open({ model: { baseUrl }, ports: [port] }) {
  const address = `127.0.0.1:${port}`;
  Runtime.install({ logger: new DefaultLogger("ERROR") });
  const worker = await Worker.create({
    taskQueue: "peers",
    connection: await NativeConnection.connect({ address }),
    workflowsPath: fileURLToPath(import.meta.resolve("./temporal-reader.mjs")),
    activities: { askModel: (messages) => askModel(baseUrl, messages), fetchPage },
  });
  void worker.run();
  const { workflow } = new Client({ connection: await Connection.connect({ address }) });
  return (workflowId, content) =>
    workflow.execute("reader", { workflowId, taskQueue: "peers", args: [[{ role: "user", content }]] });
}
