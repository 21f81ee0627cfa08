// Two servers read one data folder of 100 runs: one checks nothing, and one has an access file. The caller may read only
// their own runs, which takes the most checking, and keeps one token. The servers take turns; figures compare medians.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { OAuth2Server } from "oauth2-mock-server";
import { atMost, median, timeMs } from "./support/figures.mjs";

const ARTEL = fileURLToPath(new URL("../../dist/services/cli/main.js", import.meta.url));
const ROUNDS = 600;
const READS = { "a summary": "/v1/runs/r7", "a log": "/v1/runs/r7/log", "a page of 50 runs": "/v1/runs" };

export default async ({ scratch }) => {
  const provider = new OAuth2Server();
  await provider.issuer.keys.generate("RS256");
  await provider.start(0, "127.0.0.1");
  provider.issuer.url = `http://127.0.0.1:${provider.address().port}`;
  const claims = { aud: "artel", sub: "ann", groups: ["support"] };
  const token = await provider.issuer.buildToken({ scopesOrTransform: (_, payload) => Object.assign(payload, claims) });
  const grants = [{ group: "support", teams: ["team"], may: ["start", "read"], own: true }];
  mkdirSync(join(scratch, "teams"));
  writeFileSync(join(scratch, "teams/team.yaml"), "name: team\nplan: [{ id: ok, ask: Go on? }]\n");
  writeFileSync(
    join(scratch, "access.yaml"),
    JSON.stringify({ oidc: { issuer: provider.issuer.url, audience: "artel" }, grants }),
  );

  const children = [[], ["--access", "access.yaml"]].map((flags) =>
    spawn(process.execPath, [ARTEL, "serve", "--teams", "teams", "--data", "data", "--port", "0", "--json", ...flags], {
      cwd: scratch,
      env: { ARTEL_LOG_LEVEL: "error" },
      stdio: ["ignore", "pipe", "inherit"],
    }),
  );
  const send = async (address, init) => {
    const response = await fetch(address, {
      ...init,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
  };
  try {
    const urls = await Promise.all(children.map(async ({ stdout }) => JSON.parse(await once(stdout, "data")).url));
    const start = (n) =>
      send(`${urls[1]}/v1/runs`, {
        method: "POST",
        body: JSON.stringify({ team: "team", id: `r${n}`, request: "Ask." }),
      });
    await Promise.all(Array.from({ length: 100 }, (_, n) => start(n)));
    const rows = [];
    for (const [name, path] of Object.entries(READS)) {
      const times = [[], []];
      for (let round = 0; round < ROUNDS; round++)
        for (const at of round % 2 ? [0, 1] : [1, 0]) times[at].push(await timeMs(() => send(urls[at] + path)));
      const [plain, checked] = times.map((each) => median(each.slice(ROUNDS / 3)));
      rows.push(atMost(`what checking access adds to ${name}`, 100 * (checked / plain - 1), 10, "%"));
    }
    return rows;
  } finally {
    for (const child of children) child.kill("SIGKILL");
  }
};
