import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { constants, setPriority } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../support/scratch.ts";
import { templates } from "./chat-template.ts";
import { CACHE, program, run, weights } from "./downloads.ts";

export const CONTEXT_TOKENS = 4096;
const THREADS = 1;
const START_LIMIT_MS = 5 * 60_000;

const started: ChildProcess[] = [];
const hasExited = (child: ChildProcess) => child.exitCode !== null || child.signalCode !== null;

async function serve(path: string, args: string[], env: NodeJS.ProcessEnv, healthUrl: string) {
  const logFile = join(CACHE, `${basename(path)}.log`);
  const log = openSync(logFile, "w");
  const child = spawn(path, args, { env, stdio: ["ignore", log, log] });
  closeSync(log);
  await once(child, "spawn");
  started.push(child);
  setPriority(child.pid as number, constants.priority.PRIORITY_BELOW_NORMAL);
  for (const limitMs = Date.now() + START_LIMIT_MS; Date.now() < limitMs && !hasExited(child); await sleep(200)) {
    if ((await fetch(healthUrl).catch(() => undefined))?.ok) return;
  }
  throw new Error(`${basename(path)} did not start. See ${logFile}.`);
}

/** Also returns the GGUF file that Ollama has made of the weights, so that llama.cpp needs no converter. */
async function startOllama(model: { name: string; source: string }, template: string | undefined) {
  const ollama = await program("ollama", "ollama");
  const host = `127.0.0.1:${await freePort()}`;
  // A home of its own keeps it away from the user's models and keys.
  const home = join(CACHE, "ollama-home");
  mkdirSync(home, { recursive: true });
  const env = { PATH: process.env.PATH, HOME: home, OLLAMA_HOST: host, OLLAMA_NO_CLOUD: "1" };
  await serve(ollama, ["serve"], env, `http://${host}/api/version`);

  const create = (name: string, lines: string[], ...flags: string[]) => {
    writeFileSync(join(home, "Modelfile"), lines.join("\n"));
    return run(ollama, ["create", name, "--file", join(home, "Modelfile"), ...flags], { env });
  };
  const imported = `${model.name}:imported`;
  const show = () => run(ollama, ["show", "--modelfile", imported], { env });
  const quantize = model.source.endsWith(".gguf") ? [] : ["--quantize", "q8_0"];
  const { stdout } = await show().catch(() => create(imported, [`FROM "${model.source}"`], ...quantize).then(show));
  await create(model.name, [
    `FROM ${imported}`,
    ...(template ? [`TEMPLATE """${template}"""`] : []),
    "PARAMETER repeat_penalty 1",
    `PARAMETER num_thread ${THREADS}`,
  ]);
  return { host, gguf: /^FROM (.+)$/m.exec(stdout)?.[1] as string };
}

async function startLlamaCpp(gguf: string, template: string | undefined) {
  const port = await freePort();
  const templateFile = join(CACHE, "chat-template.jinja");
  if (template) writeFileSync(templateFile, template);
  const options = {
    model: gguf,
    host: "127.0.0.1",
    port,
    threads: THREADS,
    parallel: 1,
    "ctx-size": CONTEXT_TOKENS,
    ...(template && { "chat-template-file": templateFile }),
  };
  const args = ["--jinja", ...Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)])];
  const url = `http://127.0.0.1:${port}`;
  await serve(await program("llama-server", "llama.cpp"), args, process.env, `${url}/health`);
  return url;
}

/** Both servers, on loopback, with the same weights. */
export async function startServers() {
  const model = await weights();
  const template = templates(model.template);
  const { host, gguf } = await startOllama(model, template?.go);
  return { model, ollamaHost: host, llamaUrl: await startLlamaCpp(gguf, template?.jinja) };
}

export async function stopServers() {
  const running = started.splice(0).filter((child) => !hasExited(child));
  await Promise.all(running.map((child) => child.kill() && once(child, "exit")));
}
