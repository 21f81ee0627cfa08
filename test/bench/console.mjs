// How long a run of 10,000 events takes to open in the console.
//
// A team of 100 steps, in ten layers, is run for real on `artel serve`, with a scripted model over HTTP. Each step
// reads a file on 24 turns before it replies. The time runs from the start of navigation, in a new browser profile with
// an empty cache, to the first frame after the page shows the last event and all 100 tasks. The slider's time runs
// from moving it back by one event, which replays all the others, to the frame that shows that event.
// Each figure is the median of five.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromiumPath, launchChromium } from "../browser/chromium.mjs";

const ARTEL = fileURLToPath(new URL("../../dist/services/cli/main.js", import.meta.url));
const STEPS = 100;
const ABREAST = 10;
const READS = 24;
const SAMPLES = 5;
const MIN_EVENTS = 10_000;
const TARGET_MS = 2000;
const PATIENCE_MS = 120_000;

const TEAM = {
  name: "bench",
  model: "openai/scripted",
  sandbox: "none",
  roles: { reader: { instructions: "Read the notes.", tools: ["read_file"] } },
  plan: Array.from({ length: STEPS }, (_, index) => ({
    id: `step${index}`,
    role: "reader",
    needs: index < ABREAST ? [] : [`step${index - ABREAST}`],
  })),
};

async function scriptedModel(request, response) {
  const { messages } = JSON.parse(Buffer.concat(await request.toArray()));
  const isDone = messages.filter(({ role }) => role === "assistant").length >= READS;
  const read = { index: 0, id: "read", function: { name: "read_file", arguments: '{"path":"notes.txt"}' } };
  const delta = { content: "I will look at the **notes** once more. ".repeat(3), tool_calls: isDone ? [] : [read] };
  const chunk = { choices: [{ delta, finish_reason: isDone ? "stop" : "tool_calls" }] };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
}

/** Runs in the page. Resolves with the page's clock, once a frame with that event has been drawn. */
async function drawn([seq, tasks]) {
  const frame = () => new Promise(requestAnimationFrame);
  const caption = `Event ${seq.toLocaleString("en")} of`;
  while (
    !document.querySelector(".replay-caption")?.textContent.startsWith(caption) ||
    document.querySelectorAll(".task-card").length < tasks
  ) {
    await frame();
  }
  await frame();
  return performance.now();
}

async function sample(browser, url, events) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
  const waitFor = async (seq) => {
    const limit = setTimeout(() => page.close(), PATIENCE_MS);
    return page.evaluate(drawn, [seq, STEPS]).finally(() => clearTimeout(limit));
  };
  await page.goto(`${url}/#/runs/long`, { waitUntil: "commit" });
  const openMs = await waitFor(events);
  const movedAtMs = await page.evaluate(() => {
    document.querySelector('[aria-label="Previous event"]').click();
    return performance.now();
  });
  const seekMs = (await waitFor(events - 1)) - movedAtMs;
  await page.close();
  return { openMs, seekMs };
}

async function makeRun(url) {
  const start = {
    team: TEAM.name,
    id: "long",
    request: "Read.",
    files: { "notes.txt": "A line of notes.\n".repeat(30) },
  };
  const headers = { "content-type": "application/json" };
  await fetch(`${url}/v1/runs`, { method: "POST", headers, body: JSON.stringify(start) });
  // The stream closes when the run has ended.
  await (await fetch(`${url}/v1/runs/long/events`)).arrayBuffer();
  const [run] = (await (await fetch(`${url}/v1/runs`)).json()).runs;
  if (run?.status !== "completed" || run.seq < MIN_EVENTS)
    throw new Error(`Not the run wanted: ${JSON.stringify(run)}`);
  return run.seq;
}

export default async function ({ scratch }) {
  if (!chromiumPath) return [{ measure: "Open a long run in the console", value: "skipped: no Chromium" }];
  mkdirSync(join(scratch, "teams"));
  writeFileSync(join(scratch, "teams/bench.json"), JSON.stringify(TEAM));
  const model = createServer(scriptedModel).listen(0, "127.0.0.1");
  await once(model, "listening");
  const env = {
    PATH: process.env.PATH,
    ARTEL_LOG_LEVEL: "error",
    OPENAI_API_KEY: "scripted",
    OPENAI_BASE_URL: `http://127.0.0.1:${model.address().port}/v1`,
  };
  const args = [ARTEL, "serve", "--teams", "teams", "--port", "0"];
  const server = spawn(process.execPath, args, { cwd: scratch, env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(server, "exit");
  let browser;
  try {
    const { value: greeting } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    const url = /http\S+/.exec(greeting)?.[0];
    if (!url) throw new Error("artel serve did not start.");
    const events = await makeRun(url);
    browser = await launchChromium();
    const samples = [];
    for (let count = 0; count < SAMPLES; count++) samples.push(await sample(browser, url, events));
    const median = (key) => samples.map((each) => each[key]).sort((a, b) => a - b)[Math.floor(SAMPLES / 2)];
    return [
      {
        measure: `Open a run of ${events.toLocaleString("en")} events in the console`,
        value: median("openMs"),
        unit: "ms",
        target: `under ${TARGET_MS.toLocaleString("en")}`,
        met: median("openMs") < TARGET_MS,
      },
      { measure: "Move its slider back from the end", value: median("seekMs"), unit: "ms" },
    ];
  } finally {
    await browser?.close();
    server.kill("SIGKILL");
    await exited;
    model.close();
  }
}
