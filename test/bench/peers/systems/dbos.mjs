import { DBOS } from "@dbos-inc/dbos-sdk";
import { agentLoop } from "../plain-client.mjs";

export async function open({ model, ports: [port] }) {
  const reader = DBOS.registerWorkflow((text) => agentLoop(model, text, (name, work) => DBOS.runStep(work, { name })), {
    name: "reader",
  });
  DBOS.setConfig({
    name: "peers",
    systemDatabaseUrl: `postgresql://postgres@127.0.0.1:${port}/postgres`,
    logLevel: "error",
  });
  await DBOS.launch();
  return async (workflowID, text) => (await DBOS.startWorkflow(reader, { workflowID })(text)).getResult();
}
