import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ListTasksRequest, SendMessageRequest, type StreamResponse, type Task, TaskState } from "@a2a-js/sdk";
import { ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import { TaskNotCancelableError, TaskNotFoundError } from "@a2a-js/sdk/errors";
import { expect, test } from "vitest";
import { hang, type Scene, say, scene, until } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";
import { PARCEL } from "./returns.fixture.ts";
import { askingScene, heldScene } from "./served-teams.fixture.ts";

const fetchImpl: typeof fetch = (url, init) => {
  const headers = new Headers(init?.headers);
  headers.set("authorization", `Bearer ${TOKEN}`);
  return fetch(url, { ...init, headers });
};

const message = (text: string, more = {}, configuration = {}) =>
  SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }], ...more },
    configuration,
  });
const AT_ONCE = { returnImmediately: true };
const about = ({ id }: { id: string }) => ({ id, tenant: "", metadata: undefined });
const stateOf = ({ status }: Pick<Task, "status">) => TaskState[status?.state ?? 0].replace("TASK_STATE_", "");
const outputOf = ({ artifacts }: Task) => artifacts[0]?.parts[0]?.content?.value;

async function serveAgent(world: Scene, ...flags: string[]) {
  const gateway = await startGateway(world, { command: ["serve", ...flags] });
  const client = await new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl })],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  }).createFromUrl(`${gateway.url}/a2a/team/`);
  const send = async (...parts: Parameters<typeof message>) => (await client.sendMessage(message(...parts))) as Task;
  return { gateway, client, send };
}

/** Each update in a word or two, as it arrives. */
function collect(stream: AsyncIterable<StreamResponse>) {
  const seen: string[] = [];
  const read = async () => {
    for await (const { payload } of stream) {
      if (payload?.$case === "artifactUpdate") seen.push(`output ${payload.value.artifact?.parts[0]?.content?.value}`);
      else if (payload && payload.$case !== "message") seen.push(`${payload.$case} ${stateOf(payload.value)}`);
    }
    return seen;
  };
  return { seen, closed: read() };
}

test("a task is a run, a message starts only one, and tasks can be read and listed", async () => {
  const world = await scene({}, { agent: say("Done.") });
  const { gateway, client, send } = await serveAgent(world);
  const first = { messageId: "m1", contextId: "talk" };
  const [task, twin] = await Promise.all([send("Do the job.", first), send("Do the job.", first)]);
  expect([stateOf(task), outputOf(task), twin.id, world.requests().length]).toEqual(["COMPLETED", "Done.", task.id, 1]);
  expect((await gateway.read(`/v1/runs/${task.id}`)).request).toBe("Do the job.");
  await expect(send("Another job.", first)).rejects.toThrow(/messageId was used/);
  await expect(send("More.", { taskId: task.id })).rejects.toThrow(/has ended/);
  await expect(client.cancelTask(about(task))).rejects.toBeInstanceOf(TaskNotCancelableError);
  expect(await client.getTask(about(task))).toEqual(task);

  const other = await send("", { parts: [{ text: "Read it." }, { raw: btoa("IN-THE-FILE"), filename: "a.txt" }] });
  expect(world.requests()[1]?.text).toContain("IN-THE-FILE");
  const list = (query: object) => client.listTasks(ListTasksRequest.fromJSON(query));
  expect((await list({ contextId: "talk" })).tasks).toMatchObject([{ id: task.id, artifacts: [] }]);
  expect((await list({ contextId: other.contextId })).tasks).toMatchObject([{ id: other.id }]);
  expect((await list({ status: "TASK_STATE_WORKING" })).tasks).toEqual([]);
  const page = await list({ pageSize: 1 });
  expect(page).toMatchObject({ totalSize: 2, tasks: [{ id: other.id }] });
  expect((await list({ pageSize: 1, pageToken: page.nextPageToken })).tasks).toMatchObject([{ id: task.id }]);
});

test("a stream follows the run, and a message for a task at work is told to it once", async () => {
  const world = await heldScene();
  const { gateway, client, send } = await serveAgent(world);
  const stream = collect(client.sendMessageStream(message("Do the job.", { messageId: "m1" })));
  await until(() => world.requests().length && stream.seen.length);
  const { id: taskId } = await send("Do the job.", { messageId: "m1" }, AT_ONCE);
  for (const _ of [1, 2]) await send("Keep it short.", { taskId, messageId: "m2" }, AT_ONCE);
  world.release();
  const seen = await stream.closed;
  expect([seen[0], ...seen.slice(-2)]).toEqual(["task WORKING", "output Done.", "statusUpdate COMPLETED"]);
  expect((await gateway.read(`/v1/runs/${taskId}`)).amendments).toEqual(["Keep it short."]);
});

test("a caller cannot reply for a person, and its subscription lasts until one has", async () => {
  const { gateway, client, send } = await serveAgent(await askingScene());
  const task = await send("Do the job.");
  expect([stateOf(task), JSON.stringify(task.status)]).toEqual(["INPUT_REQUIRED", expect.stringContaining("colour?")]);
  const [{ id: question }] = (await gateway.read(`/v1/runs/${task.id}`)).questions;
  for (const parts of [[{ text: "Red." }], [{ data: { question, approve: true } }]])
    await expect(send("", { taskId: task.id, parts })).rejects.toThrow(/Only a person/);
  const stream = collect(client.resubscribeTask(about(task)));
  await until(() => stream.seen.length);
  await gateway.post(`/v1/runs/${task.id}/questions/${question}`, { text: "Blue." });
  const seen = await stream.closed;
  expect([seen[0], seen.at(-1)]).toEqual(["task INPUT_REQUIRED", "statusUpdate COMPLETED"]);
});

test("with --allow-replies it can, and a repeated reply does nothing", async () => {
  const world = await askingScene();
  const { send } = await serveAgent(world, "--allow-replies");
  const { id: taskId } = await send("Do the job.");
  const astray = [{ data: { question: "none", text: "Red." } }];
  await expect(send("", { taskId, parts: astray })).rejects.toThrow(/no open question/);
  for (const _ of [1, 2]) expect(outputOf(await send("Red.", { taskId, messageId: "m2" }))).toBe("Done.");
  expect(world.requests().map(({ latest }) => latest.includes("Red."))).toEqual([false, true]);
});

test("it cancels, keeps to its own team, wants the token, and names mistakes", async () => {
  const world = await scene({}, { agent: hang });
  writeFileSync(join(world.teams, "other.yaml"), "name: other\nplan: [{ id: ok, ask: Go on? }]\n");
  const { gateway, client, send } = await serveAgent(world);
  expect(stateOf(await client.cancelTask(about(await send("Do the job.", {}, AT_ONCE))))).toBe("CANCELED");

  await gateway.start("r1", { team: "other" });
  await expect(client.cancelTask(about({ id: "r1" }))).rejects.toBeInstanceOf(TaskNotFoundError);
  await expect(collect(client.resubscribeTask(about({ id: "r1" }))).closed).rejects.toBeInstanceOf(TaskNotFoundError);
  await expect(send(" ")).rejects.toThrow(/cannot be empty/);
  await expect(send("", { parts: [{ url: `${gateway.url}/healthz` }] })).rejects.toThrow(/only a URL/);

  const stranger = { authorization: "" };
  const answers = await Promise.all([
    gateway.post("/a2a/team", {}, stranger),
    gateway.get("/a2a/team/.well-known/agent-card.json", stranger),
    gateway.post("/a2a/none", {}),
    gateway.post("/a2a/team", new Uint8Array([0xff])),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 404, 400]);
  const codeOf = async (body: unknown) => JSON.parse(await (await gateway.post("/a2a/team", body)).text()).error.code;
  expect([await codeOf("{"), await codeOf({ jsonrpc: "2.0", id: 1, method: "tasks/get" })]).toEqual([-32700, -32009]);
});

test("a run that waits for data is working: it holds no call, keeps its stream, and takes a message as an amendment", async () => {
  const plan = [...PARCEL.plan, { id: "thank", role: "agent", task: "Thank them.", needs: ["parcel"] }];
  const { gateway, client, send } = await serveAgent(await scene({ plan }, { agent: say("Here.") }), "--allow-replies");
  const [task, other] = [await send("Do the job."), await send("Do another.")];
  expect([stateOf(task), task.status?.message?.parts[0]?.content?.value]).toEqual([
    "WORKING",
    expect.stringMatching(/Step parcel waits for parcel, until 2/),
  ]);
  const list = (status: string, pageToken = "") =>
    client.listTasks(ListTasksRequest.fromJSON({ status: `TASK_STATE_${status}`, pageSize: 1, pageToken }));
  const first = await list("WORKING");
  const second = await list("WORKING", first.nextPageToken);
  expect([...first.tasks, ...second.tasks].map(({ id }) => id)).toEqual([other.id, task.id]);
  expect([first.totalSize, second.nextPageToken, (await list("INPUT_REQUIRED")).totalSize]).toEqual([2, "", 0]);

  expect(stateOf(await send("Be quick.", { taskId: task.id }))).toBe("WORKING");
  const { seen, closed } = collect(client.resubscribeTask(about(task)));
  await until(() => seen.length > 0);
  await gateway.post(`/v1/runs/${task.id}/send`, { name: "parcel" });
  expect((await closed).slice(-2)).toEqual(["output Here.", "statusUpdate COMPLETED"]);
  expect((await gateway.read(`/v1/runs/${task.id}`)).amendments).toEqual(["Be quick."]);
});
