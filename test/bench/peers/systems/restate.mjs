import { once } from "node:events";
import { createServer } from "node:http2";
import { createEndpointHandler, workflow } from "@restatedev/restate-sdk";
import { agentLoop, postJson } from "../plain-client.mjs";

export async function open({ model, ports: [ingress, admin, , endpoint], isRestart }) {
  const reader = workflow({
    name: "reader",
    handlers: { run: (context, text) => agentLoop(model, text, (name, work) => context.run(name, work)) },
  });
  await once(createServer(createEndpointHandler({ services: [reader] })).listen(endpoint, "127.0.0.1"), "listening");
  if (!isRestart) await postJson(`http://127.0.0.1:${admin}/deployments`, { uri: `http://127.0.0.1:${endpoint}` });
  return (id, text) => postJson(`http://127.0.0.1:${ingress}/reader/${id}/run`, text);
}
