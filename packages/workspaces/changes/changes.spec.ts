import {
  chmodSync,
  existsSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import type { EquipmentRequest, ToolInvocation } from "../../core/index.ts";
import { Worktree } from "../isolation/worktree.ts";
import type { RunFiles } from "../run-files.ts";
import { lines, never, readAll, setUp, writeAll } from "../workspace.fixture.ts";
import { netOf, patchToApply, stepsOf } from "./index.ts";

function recording(setting?: Parameters<typeof setUp>[0]) {
  const world = setUp(setting);
  const files = () => world.port().anyFilesOf(world.run);
  const net = async () => netOf((await files()).store, stepsOf(world.data, "nonce", []));
  return {
    ...world,
    a: world.task("a", "exclusive"),
    changed: async () => (await net()).changes.map(({ path }) => path),
    patch: async () =>
      buffer(
        (await patchToApply((await files()).store, (await net()).changes, (await files()).repository?.prefix ?? ""))(),
      ),
    diff: (...reviewed: string[]) =>
      world.port().diff({ ...world.run, isolation: [], reviewed } as unknown as EquipmentRequest),
    call: (tool: object, args: object, work: () => unknown) =>
      world.port().track(
        {
          ...world.task("a", "shared").claim,
          seq: 1,
          tool: { effect: "once", ...tool },
          args,
        } as unknown as ToolInvocation,
        async () => {
          await work();
          return { status: "ok", output: "" };
        },
      ),
  };
}

test.each([{}, { files: {} }, { files: {}, subfolder: "app" }])(
  "in %j, undo and then the patch give back every byte",
  async (setting) => {
    const world = recording(setting);
    const { a, workspace, root } = world;
    const at = (name: string) => join(workspace, name);
    const odd = Buffer.concat([Buffer.from(at('a "b"\tü')), Buffer.from([0xff])]);
    const before = { crlf: "a\r\nb\r\n", gone: "gone", kind: "file", script: "s", "dir/x": "x" };
    writeAll(workspace, before);
    await a.work(() => {
      writeAll(workspace, { crlf: "a\r\nc\r\n", gone: null, kind: null, "kind/in": "in", dir: null, empty: "" });
      writeAll(workspace, { dir: "now a file", binary: "\0\x01" });
      writeFileSync(odd, Buffer.from("caf\xe9\n", "latin1"));
      chmodSync(at("script"), 0o755);
      symlinkSync("crlf", at("link"));
    });
    const seen = () => [
      ...["crlf", "kind/in", "dir", "empty", "binary"].map((name) => readFileSync(at(name), "latin1")),
      ...[
        readFileSync(odd, "latin1"),
        readlinkSync(at("link")),
        statSync(at("script")).mode & 0o100,
        existsSync(at("gone")),
      ],
    ];
    const after = seen();
    writeFileSync(join(root, "patch"), await world.patch());
    await world.undo();
    expect([readAll(workspace), await world.undo()]).toEqual([before, []]);
    world.git("-C", workspace, "apply", join(root, "patch"));
    expect(seen()).toEqual(after);
    world.git("-C", workspace, "apply", "-R", join(root, "patch"));
    await world.redo();
    expect(seen()).toEqual(after);
  },
);

test("a person's edits between and after the calls are neither shown nor undone", async () => {
  const { a, workspace, diff, undo } = recording({ files: { f: lines() } });
  await a.work({ f: lines([0, "first"]), passing: "p" });
  writeAll(workspace, { f: lines([0, "first"], [6, "mine"]), notes: "mine" });
  await a.work({ f: lines([0, "second"], [6, "mine"]), passing: null });
  writeAll(workspace, { f: lines([0, "second"], [6, "mine"], [11, "later"]) });
  expect((await diff("a")).match(/^[-+].*/gm)).toEqual(["--- a/f", "+++ b/f", "-line 0", "+second"]);
  await undo();
  expect(readAll(workspace)).toEqual({ f: lines([6, "mine"], [11, "later"]), notes: "mine" });
});

test.each(["between", "after"])("an overlap %s the calls stops all of the undo, and is named", async (when) => {
  const { a, workspace, undo } = recording({ files: { f: lines() } });
  await a.work({ f: lines([0, "agent"]), other: "o" });
  writeAll(workspace, { f: lines([0, "mine"]) });
  if (when === "between") await a.work({ f: lines([0, "mine, mended"]) });
  const found = readAll(workspace);
  await expect(undo()).rejects.toThrow(/overlap the run's in: "f"\./);
  expect(readAll(workspace)).toEqual(found);
});

test("a reviewer is told of binary and secret files, but not what they hold", async () => {
  const { a, diff } = recording();
  await a.work({ ".env": "KEY=SECRET\n", ".env.example": "KEY=\n", logo: "\0PIXELS", "node_modules/x": "x" });
  expect(await diff("a")).toMatch(/secrets: "\.env".*\+KEY=\n.*Binary files .*logo/s);
  expect(await diff("a")).not.toMatch(/SECRET|PIXELS|node_modules/);
});

test("a reviewer reads a change to UTF-16 as text, and is told of a change of encoding", async () => {
  const { a, diff, workspace } = recording();
  const wide = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");
  writeFileSync(join(workspace, "é.ps1"), wide("old\n"));
  writeFileSync(join(workspace, "turned"), wide("same\n"));
  await a.work(() => {
    writeFileSync(join(workspace, "é.ps1"), wide("née\n"));
    writeFileSync(join(workspace, "new"), wide("big end\n").swap16());
    writeFileSync(join(workspace, "turned"), wide("same\n").swap16());
  });
  expect(await diff("a")).toMatch(/\n\+big end\n.*Binary files a\/turned.*\n-old\n\+née\n/s);
});

test("work inside a worktree can be reviewed there, and counts for the run once it is merged", async () => {
  const { task, diff, changed } = recording({ files: {} });
  const lead = task("lead", "isolated");
  await lead.work({ own: "own\n" });
  await task("child", "exclusive", ["lead"]).work({ f: "child\n" });
  expect([(await diff("child")).match(/^\+\w+/gm), await changed()]).toEqual([["+child"], []]);
  await lead.land();
  expect([(await diff("lead", "child")).match(/^\+\w+/gm), await changed()]).toEqual([
    ["+child", "+own"],
    ["f", "own"],
  ]);
});

test("a file that a tool writes during another's command is recorded once", async () => {
  const { call, workspace } = recording();
  const outer = await call({ kind: "command" }, {}, async () => {
    await call({ kind: "builtin", name: "write_file" }, { path: "./new/f" }, () =>
      writeAll(workspace, { "new/f": "f" }),
    );
    writeAll(workspace, { g: "g" });
  });
  expect(outer.changed).toEqual({ paths: ["g"], count: 1 });
});

test.each(["sha1", "sha256"])(
  "in a %s repository, staged files and those of inner repositories are recorded",
  async (format) => {
    const { a, git, workspace } = recording();
    git("init", "-q", `--object-format=${format}`);
    git("init", "-q", "old");
    writeAll(workspace, { "old/kept": "k", ".git/info/exclude": "private\n" });
    const { changed } = await a.work(() => {
      git("init", "-q", "new");
      writeAll(workspace, { "old/a": "a", "new/b": "b", staged: "s", private: "p" });
      git("add", "staged");
    });
    expect(changed?.paths).toEqual(["new/b", "old/a", "staged"]);
  },
);

test("many files at once are recorded, and so is the next call", async () => {
  const { a, changed } = recording({ files: { f: "f" } });
  await a.work(Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`many/${n}`, `${n}`])));
  expect((await a.work({ "many/7": null, f: "g" })).changed).toEqual({ paths: ["f", "many/7"], count: 2 });
  expect(await changed()).toHaveLength(300);
});

test("a huge file is named, and costs no other file its record", async () => {
  const { a, workspace } = recording();
  const { changed } = await a.work(() => {
    writeAll(workspace, { huge: "", small: "s" });
    truncateSync(join(workspace, "huge"), 2 ** 30);
  });
  expect(changed).toEqual({ paths: ["small"], count: 1, gap: expect.stringContaining('"huge"') });
});

test.each([
  ["HOME", /home folder/],
  ["PATH", /Git is not installed/],
])(
  "with %s at the workspace, a command runs unrecorded and says why, and a file tool is recorded",
  async (name, why) => {
    const { a, call, workspace } = recording();
    vi.stubEnv(name, workspace);
    expect((await a.work({ f: "f" })).changed?.gap).toMatch(why);
    const written = await call({ kind: "builtin", name: "write_file" }, { path: "g" }, () =>
      writeAll(workspace, { g: "g" }),
    );
    expect([written.changed?.paths, readAll(workspace)]).toEqual([["g"], { f: "f", g: "g" }]);
  },
);

test("a file tool that writes through a dangling link has the link's target recorded", async () => {
  const { call, workspace } = recording();
  symlinkSync("target", join(workspace, "link"));
  const { changed } = await call({ kind: "builtin", name: "write_file" }, { path: "link" }, () =>
    writeAll(workspace, { link: "t" }),
  );
  expect(changed?.paths).toEqual(["target"]);
});

test("a file that appears while a worktree is being made is not taken for an ignored one", async () => {
  const { task, workspace, port, run } = recording({ files: { f: "f" } });
  const worktree = new Worktree((await port().anyFilesOf(run)) as RunFiles, ["a"]);
  const base = await worktree.captureOuter();
  writeAll(workspace, { late: "theirs\n" });
  await worktree.create(base);
  const a = task("a", "isolated");
  await a.work({ late: "mine\n" });
  expect(await a.land()).toHaveProperty("conflict");
});

test("a function tool touches no store", async () => {
  const { call, data } = recording();
  await call({ kind: "function" }, {}, () => {});
  expect(existsSync(data)).toBe(false);
});

test("a worktree has its own ignored files, which are never merged, and no secret", async () => {
  const files = { ".gitignore": "node_modules/\n.env\n*.log\n", "packages/ui/i.js": "old", ".env.example": "A=" };
  const { task, workspace, changed } = recording({ files });
  const ignored = { "node_modules/x/i.js": "x", "packages/ui/node_modules/y": "y", "logs/a.log": "a" };
  writeAll(workspace, { ...ignored, ".env": "SECRET", "node_modules/x/.env": "SECRET" });
  symlinkSync("../packages/ui", join(workspace, "node_modules/near"));
  symlinkSync(join(workspace, "packages/ui"), join(workspace, "node_modules/far"));
  const a = task("a", "isolated");
  await a.work((folder) => {
    writeAll(folder, { "packages/ui/i.js": "new" });
    const read = (path: string) => readFileSync(join(folder, path), "utf8");
    expect([...Object.keys(ignored), "node_modules/near/i.js", "node_modules/far/i.js"].map(read)).toEqual([
      "x",
      "y",
      "a",
      "new",
      "new",
    ]);
    expect([".env", "node_modules/x/.env", ".artel"].filter((path) => existsSync(join(folder, path)))).toEqual([]);
    writeAll(folder, { "node_modules/x/i.js": "spoilt", ".gitignore": "", ".env.example": "B=", "logs/README": "r" });
  });
  await a.land();
  expect(await changed()).toEqual([".env.example", ".gitignore", "logs/README", "packages/ui/i.js"]);
  expect(readFileSync(join(workspace, "node_modules/x/i.js"), "utf8")).toBe("x");
});

test("what setup writes in a worktree outlasts a new attempt, and is not merged", async () => {
  const { task, port, workspace } = recording({ files: { lock: lines() } });
  const a = task("a", "isolated");
  const setup = vi.fn(async (folder: string) => writeAll(folder, { lock: lines([0, "setup"]), made: "m" }));
  await (await port().acquire(a.claim, never, setup)).release();
  await a.work({ lock: lines([0, "setup"], [9, "agent"]) });
  await (await port().acquire({ ...a.claim, attempt: 2 }, never, setup)).release();
  expect(readAll(await a.folder())).toEqual({ lock: lines([0, "setup"], [9, "agent"]), made: "m" });
  await a.land();
  expect([readAll(workspace), setup.mock.calls.length]).toEqual([{ lock: lines([9, "agent"]) }, 1]);
});
