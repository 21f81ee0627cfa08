// The o200k_base tokens of a reviewer's first request, messages and tool schemas as sent. The team is the feature
// template's, less its researcher and verifier. The coder changes ten lines, and the tests pass with a log of some length.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getEncoding } from "js-tiktoken";
import { parse } from "yaml";
import { defineTeam, openArtel } from "../../dist/packages/sdk/index.js";
import { callsReply, startChatServer, textReply } from "./support/chat-server.mjs";
import { atMost } from "./support/figures.mjs";

const { roles } = parse(readFileSync(new URL("../../examples/feature/artel.yaml", import.meta.url), "utf8"));
const source = (changed) =>
  Array.from(
    { length: 200 },
    (_, n) => `export const rate${n} = (amount) => amount * ${n >= 90 && n < 90 + changed ? "1.2" : "1.1"};\n`,
  ).join("");

async function measure(folder, logLines) {
  const workspace = join(folder, "work");
  mkdirSync(workspace, { recursive: true });
  writeFileSync(join(workspace, "rates.js"), source(0));
  let sent;
  const server = await startChatServer(({ messages, tools }) => {
    if (!tools.some((tool) => tool.function.name === "review"))
      return messages.at(-1).role === "tool"
        ? textReply("Raised ten rates in rates.js.")
        : callsReply([["write_file", { path: "rates.js", content: source(10) }]]);
    sent = messages.map(({ content }) => content).join("\n") + JSON.stringify(tools);
    return callsReply([["review", { verdict: "accept", feedback: "Fine." }]]);
  });
  const print = `for (let n = 1; n <= ${logLines}; n++) console.log("ok " + n + " - another case that passes")`;
  const team = defineTeam({
    name: "feature",
    ...server.team,
    sandbox: "none",
    plan: [
      { id: "code", role: "coder" },
      { id: "test", tool: "run_tests", reviews: ["code"] },
      { id: "review", role: "reviewer", task: "Review the change.", needs: ["test"], reviews: ["code"] },
    ],
    roles: { coder: roles.coder, reviewer: roles.reviewer },
    tools: { run_tests: { command: [process.execPath, "-e", print], effect: "idempotent" } },
  });
  const artel = await openArtel({ data: join(folder, "data"), teams: [team] });
  await artel.run({ team: "feature", request: "Raise the rates 90 to 99 to 1.2.", workspace });
  if (!sent?.includes("+export const rate99")) throw new Error("The reviewer was not shown the change.");
  return getEncoding("o200k_base").encode(sent).length;
}

export default async function ({ scratch }) {
  const rows = [];
  for (const lines of [100, 10_000, 1_000_000]) {
    const tokens = await measure(join(scratch, String(lines)), lines);
    rows.push(
      atMost(`a reviewer's first request, after a log of ${lines.toLocaleString("en")} lines`, tokens, 4000, "tokens"),
    );
  }
  return rows;
}
