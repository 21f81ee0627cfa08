import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { Client } from "./index.ts";

/** Answers with these statuses in turn, and then accepts. */
async function serve(statuses: number[], means?: object[]) {
  const seen = [];
  const server = createServer(({ headers }, response) => {
    seen.push({ key: headers["idempotency-key"], token: headers.authorization });
    const status = statuses.shift() ?? 202;
    const error = { code: "conflict", message: "No. Wait.", problem: "No.", remedy: "Wait.", means };
    response
      .writeHead(status, { "retry-after": "0.01" })
      .end(JSON.stringify(status === 202 ? { id: "r1" } : { error }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, seen };
}

test("a request keeps its key through an overload and a new token, and the next has another", async () => {
  const { url, seen } = await serve([429, 401]);
  let token = "old";
  const renewToken = async () => {
    token = "new";
    return true;
  };
  const client = new Client({ url, findToken: () => token, renewToken });
  await client.tell("r1", { text: "More." });
  await client.tell("r1", { text: "More." });
  await client.cancel("r1", "mine");
  const key = seen[0].key;
  expect(key).toMatch(/^\w{32}$/);
  expect(seen).toEqual([
    { key, token: "Bearer old" },
    { key, token: "Bearer old" },
    { key, token: "Bearer new" },
    { key: expect.not.stringContaining(key), token: "Bearer new" },
    { key: "mine", token: "Bearer new" },
  ]);
});

test("an error keeps the means that this release knows", async () => {
  const { url } = await serve([409], [{ action: "cancel", run: "r1" }, { action: "of a later release" }]);
  const error = await new Client({ url }).delete("r1").catch((error) => error);
  expect(error).toMatchObject({ code: "conflict", message: "No. Wait.", means: [{ action: "cancel", run: "r1" }] });
});
