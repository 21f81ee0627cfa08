import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { canRun, needs } from "../../../test/support/needs.ts";
import { until } from "../../../test/support/scratch.ts";
import { UNATTENDED } from "../process/environment.ts";
import { bench, serve } from "../tools.fixture.ts";

/** Docker's real client, talking to a stand-in that records what it is asked and runs nothing. */
async function withStandIn(team, answerCreate) {
  const created = [];
  const { port, requests } = await serve(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    response.setHeader("content-type", "application/json").setHeader("api-version", "1.45");
    if (!request.url.includes("/containers/create")) return response.end('{"Version":"1"}');
    created.push({ name: request.url.split("name=")[1], ...JSON.parse(body) });
    answerCreate(response);
  });
  const env = { DOCKER_HOST: `tcp://127.0.0.1:${port}`, CI: "yes", KEY: "SECRET" };
  return { ...bench(team, { env }), created, requests };
}

const refuse = (response) => response.writeHead(500).end('{"message":"Only a stand-in."}');

describe.runIf(needs("Docker's client", canRun("docker", "--version")))("what the engine is asked for", () => {
  test("a container with no network or privileges, that can write only the workspace", async () => {
    const team = { sandbox: { kind: "docker", image: "example/image:1", env: ["CI"] }, protect: ['a,"b/**'] };
    const { call, write, created, workspace, data } = await withStandIn(team, refuse);
    write(".env", "SECRET");
    expect(await call("bash", { command: "echo $HOME" })).toEqual({
      status: "broken",
      output: expect.stringContaining("Only a stand-in."),
    });
    const [{ Image, Env, Cmd, WorkingDir, User, HostConfig }] = created;
    expect([Image, WorkingDir, User, Cmd.at(-1)]).toEqual([
      "example/image:1",
      workspace,
      `${process.getuid()}:${process.getgid()}`,
      "echo $HOME",
    ]);
    const unattended = Object.entries(UNATTENDED).map((entry) => entry.join("="));
    expect(Env.sort()).toEqual(["ARTEL_IDEMPOTENCY_KEY=key-1", "SHLVL=1", "CI=yes", "HOME=/tmp", ...unattended].sort());
    expect(HostConfig).toMatchObject({
      NetworkMode: "none",
      CapDrop: ["ALL"],
      ReadonlyRootfs: true,
      AutoRemove: true,
      Privileged: false,
    });
    const mounts = Object.fromEntries(HostConfig.Mounts.map((mount) => [mount.Target, mount]));
    expect(
      HostConfig.Mounts.filter(({ Type, ReadOnly }) => Type === "bind" && !ReadOnly).map(({ Source }) => Source),
    ).toEqual([workspace]);
    for (const name of ['a,"b', ".git", "artel.yaml"]) expect(mounts[join(workspace, name)].ReadOnly).toBe(true);
    expect([mounts[data].Type, mounts[join(workspace, ".env")].Source]).toEqual([
      "tmpfs",
      expect.stringMatching(/\.blank$/),
    ]);
  });

  test("an outside agent keeps its home, and its tools come before the image's PATH", async () => {
    const agent = { command: ["/bin/sh", "-c", "echo $PATH $ARTEL_PATH"] };
    const { tools, place, write, created, workspace, root, data } = await withStandIn(
      { sandbox: "docker", tools: { agent } },
      refuse,
    );
    const [home, bin] = [join(data, "home"), join(root, "bin")];
    for (const folder of [home, bin]) write(join(folder, "file"), "");
    const invocation = { ...place, tool: place.team.tools.agent, args: {} };
    await tools.keep(invocation, workspace, { home, bin, defaults: () => ({}) }, (start) => start().leftJobs);
    const [{ Env, Entrypoint, Cmd, HostConfig }] = created;
    expect(Env.filter((entry) => /^(HOME|\w*PATH)=/.test(entry))).toEqual([`HOME=${home}`]);
    const sources = HostConfig.Mounts.flatMap(({ Source }) => Source ?? []);
    expect(sources).toEqual(expect.arrayContaining([home, bin]));
    expect(sources.filter((source) => !source.startsWith(root))).toEqual([]);
    const said = execFileSync(Entrypoint[0], Cmd, { env: { PATH: "/image" }, encoding: "utf8", stdio: "pipe" });
    expect(said).toBe(`${bin}:/image ${bin}:/image\n`);
  });

  test("on a Mac, all that is mounted lies in the workspace or the home folder, which Colima shares", async () => {
    const { call, write, created, workspace, home } = await withStandIn({ sandbox: "docker" }, refuse);
    write(".env", "SECRET");
    const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
    vi.stubEnv("HOME", home);
    onTestFinished(() => {
      platform.mockRestore();
      vi.unstubAllEnvs();
    });
    await call("bash", { command: "true" });
    const sources = created[0].HostConfig.Mounts.flatMap(({ Source }) => Source ?? []);
    expect(sources.filter((source) => !source.startsWith(workspace) && !source.startsWith(home))).toEqual([]);
  });

  test("the network when it is given, and the container's removal on an abort", async () => {
    const { call, created, requests } = await withStandIn({ sandbox: { kind: "docker", network: true } }, () => {});
    const control = new AbortController();
    const outcome = call("bash", { command: "true" }, { signal: control.signal });
    const { name, HostConfig } = await until(() => created[0]);
    control.abort();
    expect([(await outcome).status, HostConfig.NetworkMode]).toEqual(["unknown", "default"]);
    expect(requests.at(-1)).toContain(`/containers/${name}?force=1`);
  });
});
