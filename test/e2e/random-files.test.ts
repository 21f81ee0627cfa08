import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { call, say, scene, shellTool, until } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

// A run and a person take random turns on one repository. Each line that the person writes is unlike any other.

const FIRST_SEED = Number(process.env.SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.ARTEL_SEEDS ?? 3) }, (_, index) => FIRST_SEED + index);
const MOVES = 14;
const FOLDERS = ["app", "lib", "web"];
const NAMES = ["a", "b", "c"];

/** Of all the files that are not ignored. */
const DIGEST = "git ls-files -coz --exclude-standard | sort -z | xargs -0 sha1sum 2>/dev/null | sha1sum";

const worksThrough = (commands: string[]) => () =>
  commands.length > 0 ? call("bash", { command: commands.shift() }) : say("Done.");

type Files = Record<string, { text: string; mode: number }>;

function filesIn(folder: string): Files {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => !/^\.git(\/|$)/.test(path));
  return Object.fromEntries(
    paths.flatMap((path) => {
      const stats = statSync(join(folder, path));
      return stats.isFile()
        ? [[path, { text: readFileSync(join(folder, path), "utf8"), mode: stats.mode & 0o777 }]]
        : [];
    }),
  );
}

const linesIn = (files: Files) => new Set(Object.values(files).flatMap(({ text }) => text.match(/^PERSON.*/gm) ?? []));
const blobId = (text: string) => createHash("sha1").update(`blob ${text.length}\0${text}`).digest("hex");

function dice(seed: number) {
  let throws = 0;
  const below = (limit: number) => createHash("sha1").update(`${seed} ${throws++}`).digest().readUInt32BE() % limit;
  return { below, pick: <Item>(items: readonly Item[]) => items[below(items.length)] as Item };
}

async function game(seed: number) {
  const { below, pick } = dice(seed);
  const commands: string[] = [];
  const laterCommands: string[] = [];
  const world = await scene(
    {
      plan: [
        { id: "coder", role: "coder" },
        { id: "test", tool: "suite", reviews: ["coder"] },
        { id: "polisher", role: "polisher", needs: ["test"] },
      ],
      roles: { coder: { tools: ["bash"] }, polisher: { tools: ["bash"] } },
      tools: { suite: { ...shellTool(`${DIGEST} > ../checked`), effect: "idempotent" } },
    },
    { coder: worksThrough(commands), polisher: worksThrough(laterCommands) },
  );
  const { workspace, root, data, artel, start } = world;
  const git = (cwd: string, ...args: string[]) =>
    execFileSync("git", ["-c", "user.name=User", "-c", "user.email=user@example.com", ...args], {
      cwd,
      encoding: "utf8",
    });
  const files = () => filesIn(workspace);
  const story: string[] = [];
  const written = new Set<string>();
  const savedDuringCommand = new Set<string>();
  /** Only a command can remove an ignored file, and then for good. */
  const forfeited = new Set<string>();
  let count = 0;

  const personLine = () => {
    const line = `PERSON ${++count}.`;
    written.add(line);
    return line;
  };
  const somePath = () => `${pick(FOLDERS)}/${pick(NAMES)}`;
  const someFile = () =>
    pick([
      ...Object.keys(files())
        .filter((path) => path !== ".gitignore")
        .sort(),
      somePath(),
    ]);

  world.write(".gitignore", "/app/uploads/\n*.local\n");
  for (const path of ["app/a", "app/b", "lib/a", "app/uploads/first", "lib/first.local"])
    world.write(path, `${personLine()}\n${"filling\n".repeat(6)}`);
  chmodSync(join(workspace, "app/b"), 0o600);
  for (const command of ["init -q", "add -A", "commit -qm Start"]) git(workspace, ...command.split(" "));
  const found = files();
  const tracked = git(workspace, "ls-files").split("\n").filter(Boolean);
  const editedByPerson = new Set<string>();

  function personWrites() {
    const path = pick([someFile(), `notes-${count}`, `app/uploads/${count}`, `${pick(FOLDERS)}/${count}.local`]);
    const line = personLine();
    if (existsSync(join(workspace, path))) appendFileSync(join(workspace, path), `${line}\n`);
    else world.write(path, `${line}\n`);
    editedByPerson.add(path);
    story.push(`person writes ${line} to ${path}`);
  }

  const someCommand = () =>
    pick([
      () => `mkdir -p ${FOLDERS.join(" ")}; echo RUN ${++count} > ${somePath()}`,
      () => `sed -i.old '1s/^/RUN ${++count}\\n/' ${someFile()} && rm -f */*.old */*/*.old *.old`,
      () => `mv -n ${someFile()} ${somePath()}`,
      () => `mv ${pick(FOLDERS)} moved-${++count}`,
      () => `chmod ${pick(["600", "640", "700", "755"])} ${someFile()}`,
      () => `rm ${someFile()}`,
    ])();

  const inStore = () => git(join(data, "snapshots"), "cat-file", "--batch-all-objects", "--batch");
  const ignoredLines = () => {
    const ignored = new Set(git(workspace, "ls-files", "-o", "-i", "--exclude-standard").split("\n"));
    return linesIn(Object.fromEntries(Object.entries(files()).filter(([path]) => ignored.has(path))));
  };

  /** The first request or a follow-up, whose command waits at its end for what is to happen meanwhile. */
  async function work(meanwhile: "nothing" | "save" | "cancel" | "kill", isFirst = false) {
    const command = Array.from({ length: 1 + below(3) }, someCommand).join("; ");
    story.push(`run, with ${meanwhile}: ${command}`);
    const reached = join(root, `reached-${++count}`);
    const go = join(root, `go-${count}`);
    commands.push(`${command}; touch ${reached}; for n in $(seq 1500); do [ -e ${go} ] && break; sleep 0.02; done`);
    if (below(2) > 0) laterCommands.push(`echo RUN ${++count} >> polished`);
    const ignored = ignoredLines();
    if (!isFirst) await artel(["rework", "r1", "coder", "Go on."]);
    const running = start(isFirst ? world.runArgs() : ["resume", "r1"]);
    await until(() => existsSync(reached) || running.child.exitCode !== null);
    expect(existsSync(reached), running.output.stderr).toBe(true);
    if (meanwhile === "save") {
      const line = personLine();
      savedDuringCommand.add(line);
      world.write(`saved-${count}`, `${line}\n`);
    }
    if (meanwhile === "cancel") await artel(["cancel", "r1"]);
    if (meanwhile === "kill") await running.kill();
    writeFileSync(go, "");
    await running.done;
    if (meanwhile === "kill") await world.resume();
    if (meanwhile !== "cancel") {
      const now = execFileSync("sh", ["-c", DIGEST], { cwd: workspace, encoding: "utf8" });
      expect(readFileSync(join(workspace, "../checked"), "utf8"), "the check saw other files").toBe(now);
    }
    const present = linesIn(files());
    for (const line of ignored) if (!present.has(line)) forfeited.add(line);
  }

  /** Resolves with its notes, or with nothing if it was refused. */
  async function undo(...flags: string[]) {
    const before = files();
    const { code, stdout, stderr } = await start(["undo", "r1", "--json", ...flags]).done;
    story.push(`undo ${flags}: ${JSON.stringify(code === 0 ? JSON.parse(stdout) : stderr)}`);
    if (code === 0) return JSON.parse(stdout) as { files: unknown[]; notes: string[] };
    expect([code, stderr, files()]).toEqual([2, expect.stringMatching(/overlap|no recorded changes/), before]);
    return undefined;
  }

  async function undoes(...flags: string[]) {
    const before = files();
    const answer = await undo(...flags);
    if (!answer?.files.length) return expect(files()).toEqual(before);
    expect((await world.show()).undone).toBe(true);
    const after = files();
    for (const line of linesIn(before)) {
      if (linesIn(after).has(line)) continue;
      expect(savedDuringCommand).toContain(line);
      expect(answer.notes.join()).toMatch(/while a command ran.*--redo/);
    }
    if (below(2) > 0) return;
    await undo("--redo");
    expect(files()).toEqual(before);
  }

  /** Kills one as it begins to write, and lets the other or the same follow. */
  async function killsUndo() {
    const flags = pick([[], ["--redo"]]);
    const undoing = start(["undo", "r1", ...flags]);
    const isWriting = () => readdirSync(join(data, "snapshots", "changes")).some((name) => name.endsWith(".undo"));
    while (undoing.child.exitCode === null && !isWriting()) await sleep(1);
    await sleep(below(40));
    await undoing.kill();
    story.push(`undo ${flags} is killed`);
    const { code } = await start(["undo", "r1", ...pick([[], ["--redo"]])]).done;
    expect([0, 2]).toContain(code);
  }

  let gateway: Awaited<ReturnType<typeof startGateway>> | undefined;
  async function forks() {
    gateway ??= await startGateway(world);
    const at = 1 + below((await world.events()).length);
    const id = `fork-${++count}`;
    story.push(`fork at ${at}`);
    expect((await gateway.post("/v1/runs/r1/fork", { at, id })).status).toBe(201);
    const folder = join(gateway.workspaces, id);
    const ofFork = filesIn(folder);
    const changes = await gateway.read(`/v1/runs/r1/changes?at=${at}`);
    expect((await gateway.read(`/v1/runs/${id}/changes`)).patch).toEqual(changes.patch);
    const changed = new Map<string, string>(changes.files.map(({ path, change }: never) => [path, change]));
    for (const [path, change] of changed) expect(path in ofFork, path).toBe(change !== "deleted");
    for (const [, path = "", after = ""] of changes.patch.matchAll(
      /^diff --git a\/(\S+) .*\n(?:(?:old|new) .*\n)*index \w+\.\.(\w+)/gm,
    ))
      expect(blobId(ofFork[path]?.text ?? "").slice(0, after.length), path).toBe(after);
    for (const path of tracked) if (!changed.has(path)) expect(ofFork[path]?.text, path).toBe(found[path]?.text);
    const isRuns = (path: string) => !changed.has(path) && !editedByPerson.has(path) && !/\.local$|uploads/.test(path);
    expect(Object.keys(ofFork).filter((path) => isRuns(path) && ofFork[path]?.text.includes("RUN"))).toEqual([]);
    rmSync(folder, { recursive: true });
  }

  function expectNothingLost() {
    const present = linesIn(files());
    const stored = inStore();
    expect([...written].filter((line) => !present.has(line) && !forfeited.has(line) && !stored.includes(line))).toEqual(
      [],
    );
    expect(Object.keys(files()).filter((path) => path.includes(".artel-"))).toEqual([]);
  }

  const moves = [
    ...(["nothing", "nothing", "save", "cancel", "kill"] as const).map((meanwhile) => () => work(meanwhile)),
    ...[personWrites, personWrites, killsUndo, forks, forks],
    ...[() => undoes(), () => undoes("--last"), () => undoes("--last"), () => undo("--redo"), () => undo("--redo")],
  ];
  async function play() {
    await work("nothing", true);
    for (let move = 0; move < MOVES; move++) {
      await pick(moves)();
      expectNothingLost();
    }
    if (!(await undo())) return;
    const present = linesIn(files());
    expect(
      [...written].filter((line) => !present.has(line) && !forfeited.has(line) && !savedDuringCommand.has(line)),
    ).toEqual([]);
  }
  return { play, story };
}

test.each(SEEDS)(
  "with seed %i, nothing that a person wrote is lost, forks have the files of their event, and no check is stale",
  async (seed) => {
    const { play, story } = await game(seed);
    await play().catch((error) => {
      error.message += `\n${story.join("\n")}`;
      throw error;
    });
  },
);
