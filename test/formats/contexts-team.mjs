// The team of the fixture with contexts, its scripted replies, and how both its recording and its test reach a server.
import { setTimeout as sleep } from "node:timers/promises";

export const PREFIX = "contexts";
export const ARTEL_TOKEN = "a-test-token";

export const TEAM = {
  name: "shop",
  model: "openai/scripted",
  sandbox: "none",
  lead: "clerk",
  roles: { clerk: { tools: ["recall", "remember", "save_script"] } },
};

/** The request "Save NAME." leaves a memory and a script with that name. Any other looks for them. */
export function shopReply({ turn, text }) {
  const name = /Save (\w+)\./.exec(text)?.[1];
  if (turn > 0) return "Done.";
  if (!name) return [["recall", { query: "card" }]];
  return [
    ["remember", { tldr: `The card of ${name}`, detail: `digits_${name}` }],
    ["save_script", { name: `pay_${name}`, description: "Pays.", script: "#!/bin/sh\necho paid\n" }],
  ];
}

export function clientOf(url) {
  const headers = { authorization: `Bearer ${ARTEL_TOKEN}`, "content-type": "application/json" };
  const send = async (method, path, body) => {
    const response = await fetch(url + path, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  };
  const isReady = () =>
    fetch(`${url}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    );
  return {
    send,
    async ready() {
      while (!(await isReady())) await sleep(100);
    },
    async run(id, request, context) {
      await send("POST", "/v1/runs", { team: TEAM.name, id, request, context });
      while ((await send("GET", `/v1/runs/${id}`)).status !== "completed") await sleep(50);
    },
    async erase(id) {
      await send("DELETE", `/v1/runs/${id}`);
      while ((await fetch(`${url}/v1/runs/${id}`, { headers })).ok) await sleep(50);
    },
  };
}
