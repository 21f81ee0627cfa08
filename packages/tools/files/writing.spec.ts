import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bench } from "../tools.fixture.ts";

const wide = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const legacy = (text) => Buffer.from(text, "latin1");

test.each([
  ["\ufeffé\r\nb\r\n", "\ufeffé\r\nc\r\nd\r\n"],
  [wide("é\r\nb\r\n"), wide("é\r\nc\r\nd\r\n")],
  [wide("é\nb\n").swap16(), wide("é\nc\nd\n").swap16()],
  ["é\rb\r", "é\rc\rd\r"],
  ["é\r\nb\n", "é\r\nc\nd\n"],
])("a write and an edit keep the encoding and the line ends (%#)", async (before, after) => {
  const { call, write, bytes } = bench();
  for (const tool of ["write_file", "edit_file"]) {
    write("f", before);
    await call(tool, { path: "f", content: "é\nc\nd\n", old: "b", new: "c\nd" });
    expect(bytes("f")).toEqual(Buffer.from(after));
  }
});

test("a file in a legacy encoding keeps its other bytes, and is not rewritten", async () => {
  const { agent, write, bytes } = bench();
  const call = agent();
  write("f", legacy("t=\xd1\xea\r\nport=80\r\n"));
  await call("edit_file", { path: "f", old: "port=80\n", new: "port=81\n" });
  for (const content of ["t=\ufffd\ufffd\n", "t=??\n"])
    expect((await call("write_file", { path: "f", content })).output).toContain("not UTF-8");
  expect(bytes("f")).toEqual(legacy("t=\xd1\xea\r\nport=81\r\n"));
});

describe("edit_file", () => {
  test("`all` replaces each place, and without it their lines are named", async () => {
    const { call, write, read } = bench();
    write("f", "a\r\nb\na\na\r\n");
    const edit = { path: "f", old: "a\n", new: "aa\n" };
    expect((await call("edit_file", edit)).output).toContain("at lines 1, 3, 4.");
    expect((await call("edit_file", { ...edit, all: true })).output).toBe("Edited f in 3 places.\n1\taa\n2\tb\n3\taa");
    expect(read("f")).toBe("aa\r\nb\naa\naa\r\n");
  });

  test.each([
    ['  if (total > 5) {\n    say("it’s due");', "only in spaces"],
    ['\t\tsay("it\'s due");', "quotes"],
    ["3001\t\tif (total > 5) {\n3002\t\t\tsay(", "line numbers"],
    ['if (sum > 5) {\n\t\tsay("it’s late");', "at line 3001.\n"],
  ])("a miss of %j shows the nearest text", async (old, hint) => {
    const { call, write } = bench();
    const filler = Array.from({ length: 3000 }, (_, n) => `\tconst total${n} = say(${n});\n`).join("");
    write("f", `${filler}\tif (total > 5) {\n\t\tsay("it’s due");\n${filler}`);
    const { output } = await call("edit_file", { path: "f", old, new: "" });
    expect(output).toContain('3001\t\tif (total > 5) {\n3002\t\t\tsay("it’s due");');
    expect(output).toContain(hint);
    expect((await call("edit_file", { path: "f", old: "quux_wxyz", new: "" })).output).toContain("Nothing there");
  });
});

test("a miss in a very long line shows that part of it", async () => {
  const { call, write } = bench();
  write("f", `${"a(b);".repeat(9000)}function total(x){return x*2}${"d(e);".repeat(9000)}`);
  const { output } = await call("edit_file", { path: "f", old: "total(x) { return x*2 }", new: "" });
  expect(output).toMatch(/only in spaces.*\n1\t….*total\(x\)\{return x\*2\}/);
});

describe("a write after a read", () => {
  async function afterReading(team = {}) {
    const world = bench({ tools: { format: { command: ["sh", "-c", "echo tidy >> f; exit 1"] } }, ...team });
    const call = world.agent();
    world.write("f", "one\ntwo\n");
    await call("read_file", { path: "./f" });
    const rewrite = async () => (await call("write_file", { path: "f", content: "mine\n" })).status;
    return { ...world, call, rewrite };
  }

  test("the agent's own changes do not count", async () => {
    const { call, rewrite } = await afterReading();
    await call("edit_file", { path: "f", old: "one", new: "1" });
    await call("format", {});
    expect(await rewrite()).toBe("ok");
    await call("bash", { command: "rm f" });
    expect(await rewrite()).toBe("ok");
  });

  test("someone else's change holds until it is read, through an edit, a command and a glance", async () => {
    const { call, rewrite, write, read } = await afterReading();
    write("f", "one\ntheirs\n");
    expect(await rewrite()).toBe("failed");
    expect((await call("edit_file", { path: "f", old: "one", new: "1" })).output).toContain("Someone else");
    await call("format", {});
    await call("read_file", { path: "f", lines: 1 });
    expect([await rewrite(), read("f")]).toEqual(["failed", "1\ntheirs\ntidy\n"]);
    await call("read_file", { path: "f" });
    expect(await rewrite()).toBe("ok");
  });

  test("a deleted file comes back only once the agent has been told", async () => {
    const { rewrite, workspace, has } = await afterReading();
    rmSync(join(workspace, "f"));
    expect([await rewrite(), has("f"), await rewrite()]).toEqual(["failed", false, "ok"]);
  });

  test("an agent that cannot read is told once", async () => {
    const roles = { agent: { model: "openai/x", instructions: "Write.", tools: ["write_file"] } };
    const { rewrite, write } = await afterReading({ roles });
    write("f", "theirs\n");
    expect([await rewrite(), await rewrite()]).toEqual(["failed", "ok"]);
  });

  test("a write whose outcome was lost can be repeated", async () => {
    const { call, write, read } = bench();
    write("f", "\ufeffa\r\n");
    const { seen } = await call("read_file", { path: "f" }, { seen: {} });
    const rewrite = () => call("write_file", { path: "f", content: "b\n" }, { seen });
    const first = await rewrite();
    const again = { ...first, diff: { rows: ["  b"], count: 1 } };
    expect([first.status, await rewrite(), read("f")]).toEqual(["ok", again, "\ufeffb\r\n"]);
  });
});

test("an edit answers an agent with the lines where its text meets the old", async () => {
  const { call, write } = bench();
  write("f", "a\nb\nc\nd\ne\nf\ng\n");
  expect((await call("edit_file", { path: "f", old: "d", new: "1\n2\n3\n4\n5" })).output).toBe(
    "Edited f.\n2\tb\n3\tc\n4\t1\n…\n8\t5\n9\te\n10\tf",
  );
  expect((await call("edit_file", { path: "f", old: "a\n", new: "" })).output).toBe("Edited f.\n1\tb\n2\tc\n3\t1");
  expect((await call("edit_file", { path: "f", old: "b", new: "B" }, { role: undefined })).output).toBe("Edited f.");
});
