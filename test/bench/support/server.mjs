import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

export const ARTEL = fileURLToPath(new URL("../../../dist/services/cli/main.js", import.meta.url));

/** Starts `serve` or `gateway` on a free port, and resolves once it listens. */
export async function startServer(args, cwd, env = {}) {
  const child = spawn(process.execPath, [ARTEL, ...args, "--port", "0", "--json"], {
    cwd,
    env: { PATH: process.env.PATH, ARTEL_LOG_LEVEL: "fatal", ARTEL_TOKEN: "bench", ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const { url } = JSON.parse(await once(child.stdout, "data"));
  /** Returns the status. Only 429 is a refusal that is not thrown. */
  async function post(path, body) {
    const headers = { "content-type": "application/json", authorization: "Bearer bench" };
    const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok && response.status !== 429) throw new Error(text);
    return response.status;
  }
  return { pid: child.pid, url, post, stop: (signal) => child.kill(signal) && exited };
}
