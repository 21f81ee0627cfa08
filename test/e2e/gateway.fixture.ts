import { join } from "node:path";
import { createParser } from "eventsource-parser";
import { expect } from "vitest";
import { type Scene, until } from "../support/scene.ts";

export const TOKEN = "a-test-token";

/** Starts `serve`, or another command that serves, on a free port with the scene's teams. */
export async function startGateway(world: Scene, { command = ["serve"], env = {}, port = 0 } = {}) {
  const workspaces = join(world.root, "workspaces");
  const flags = ["--teams", world.teams, "--workspaces", workspaces, "--port", String(port), "--json"];
  const process = world.start([...command, ...flags], { ARTEL_TOKEN: TOKEN, ...env });
  await until(() => process.output.stdout.endsWith("\n") || process.child.exitCode !== null);
  expect(process.child.exitCode, process.output.stderr).toBeNull();
  const { url } = JSON.parse(process.output.stdout) as { url: string };
  await until(async () => (await fetch(`${url}/readyz`)).ok);

  const send = (method: string, path: string, body?: unknown, headers = {}) =>
    fetch(url + path, {
      method,
      body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
      headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json", ...headers },
    });
  const get = (path: string, headers = {}) => send("GET", path, undefined, headers);
  const post = (path: string, body?: unknown, headers = {}) => send("POST", path, body, headers);
  // biome-ignore lint/suspicious/noExplicitAny: tests look into answers freely.
  const read = async (path: string): Promise<any> => (await get(path)).json();
  return {
    ...{ process, url, workspaces, send, get, post, read },
    start: (id = "r1", more = {}, headers = {}) =>
      post("/v1/runs", { team: "team", id, request: "Do the job.", ...more }, headers),
    reaches: (status: string, id = "r1") =>
      until(async () => {
        const summary = await read(`/v1/runs/${id}`);
        return summary.status === status && summary;
      }),
  };
}

/** The messages of an event stream, as they arrive. */
export function listen(response: Response) {
  // biome-ignore lint/suspicious/noExplicitAny: events and signals come mixed.
  const messages: { id?: string; event?: string; data: any }[] = [];
  const parser = createParser({ onEvent: (message) => messages.push({ ...message, data: JSON.parse(message.data) }) });
  const read = async () => {
    for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) parser.feed(text);
    return messages;
  };
  const closed = read();
  closed.catch(() => {});
  return { messages, closed };
}
