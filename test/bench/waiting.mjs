// Many runs wait under `artel serve`. A library begins them in its data folder. The method is in support/waiting.mjs.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loadTeam, openArtel } from "../../dist/packages/sdk/index.js";
import { eachOf, say, serveModel } from "./support/kafka.mjs";
import { startServer } from "./support/server.mjs";
import { measureWaiting, writeTeams } from "./support/waiting.mjs";

export default async ({ scratch }) => {
  const { folder, teams } = await writeTeams(scratch, loadTeam);
  const data = join(scratch, "data");
  const model = await serveModel(() => say("Done."));
  const env = { OPENAI_BASE_URL: `http://127.0.0.1:${model.address().port}/v1`, OPENAI_API_KEY: "scripted" };
  // It is given no teams, and so wakes nothing.
  const reader = await openArtel({ data });
  let server;
  const log = {
    pids: () => ({ "the server": server.pid }),
    async up() {
      server ??= await startServer(["serve", "--teams", folder, "--data", data], scratch, env);
    },
    async down() {
      await server?.stop("SIGTERM");
      server = undefined;
    },
    async seed(team, ids, clock) {
      const seeder = await openArtel({ data, clock, teams: [teams[team]] });
      await eachOf(ids, (id) => seeder.run({ team, id, request: "Wait.", workspace: folder }));
      await seeder.close();
    },
    start: (team, ids) =>
      eachOf(ids, async (id) => {
        while ((await server.post("/v1/runs", { team, id, request: "Go." })) === 429) await sleep(100);
      }),
    send: (id) => server.post(`/v1/runs/${id}/send`, { name: "parcel" }),
    statusOf: async (id) => (await reader.show(id)).status,
    async events(id) {
      const events = [];
      for await (const event of reader.events(id)) events.push(event);
      return events;
    },
  };
  try {
    return await measureWaiting("SQLite", log);
  } finally {
    await server?.stop("SIGKILL");
  }
};
